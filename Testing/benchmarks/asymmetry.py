"""Is measured asymmetry the subject's own? A mirrored skull must give the opposite map.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/asymmetry.py MODEL MESHES

What a skull and its mirror image have in common is the error of the method.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.similarity import MIRROR
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.shapes import Cells

COUNT = 4


def main(model, meshes, mirrored):
    for each in ssm.read_cohort(meshes)[:COUNT]:
        (mesh,) = read_structures(each)
        cells = Cells(mesh.triangles).mirrored()
        write_mesh(mirrored / f"{each.name}.vtk", mesh.vertices @ MIRROR, cells)
    fitted = ssm.fit(model, mirrored, ssm.Workers(1), mirror="never")
    members = tuple(model.members[model.names.index(each.name)] for each in fitted)
    given, opposite = (
        ssm.subject_maps(replace(model, members=own), "asymmetry", shapes=files).values
        for own, files in ((members, meshes), (fitted, mirrored))
    )
    print(
        "Correlations:", [f"{np.corrcoef(*e)[0, 1]:.2f}" for e in zip(given, opposite, strict=True)]
    )
    for name, values in (("Mean asymmetry", given - opposite), ("Its error", given + opposite)):
        print(f"{name}: {np.sqrt(np.mean(values.mean(0) ** 2)) / 2:.3f} mm")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(ssm.load_model(sys.argv[1]), Path(sys.argv[2]), Path(scratch))
