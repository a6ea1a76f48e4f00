"""Every real 3D cohort with default options, and the model's invariance to how it is presented.

python Testing/benchmarks/cohorts.py [NAME ...]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from judging import DATA, HIPPOCAMPI, figures, folds, scored, timed
from scipy.spatial.transform import Rotation

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.cohorts.structures import read_structures

COHORTS = {
    "femur": ([DATA / "femur/meshes"], 2048),
    "hip": ([DATA / "hip/meshes"], 2048),
    "teeth": ([DATA / "teeth/meshes"], 2048),
    "kidney": ([DATA / "kidney/subjects.csv"], 1024),
    "hippocampus 22-42": (HIPPOCAMPI[21:42], 1024),
    "hippocampus 64-130": (HIPPOCAMPI[63:], 1024),
}


def cohort(name):
    inputs, points = COHORTS[name]
    folder = DATA / name.split()[0]
    shapes = next(each for each in (folder / "meshes", folder / "labels") if each.is_dir())
    marks = folder / "landmarks" if (folder / "landmarks").is_dir() else None
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        timing = timed("build", *inputs, "--out", out, "--points", points)
        scores, model = scored(shapes, out / "points", marks), ssm.load_model(out)
        share = f" ({scores['marks'] / scores['size']:.1%} of size)" if marks else ""
        flagged = sum(each.flagged for each in ssm.judge(model))
        print(f"{name}: {len(model.members)} subjects, {model.record['domain']}, {timing}")
        print(f"  {figures(scores)}{share}  folds {folds(out)}  flagged {flagged}", flush=True)


def presented(subject, matrix):
    (shape,) = read_structures(subject)
    if isinstance(shape, ssm.Surface):
        shape = ssm.Surface(shape.vertices @ matrix.T, shape.triangles)
    else:
        shape = replace(
            shape, to_physical=np.vstack([matrix @ shape.to_physical[:3], [0, 0, 0, 1]])
        )
    return ssm.Subject(subject.name, structures=(shape,))


def invariance():
    for name, inputs in (("hippocampus", HIPPOCAMPI[:21]), ("femur", DATA / "femur/meshes")):
        subjects = ssm.read_cohort(inputs)
        count = len(subjects)
        changes = {
            "turned": Rotation.random(count, random_state=0).as_matrix(),
            "scaled by 0.01": [0.01 * np.eye(3)] * count,
            "scaled by 100": [100 * np.eye(3)] * count,
            "half mirrored": [np.diag([(-1) ** n, 1, 1]) for n in range(count)],
        }
        plain = ssm.build(subjects).variances
        for change, matrices in changes.items():
            model = ssm.build(map(presented, subjects, matrices))
            variances = model.variances / abs(np.linalg.det(matrices[0])) ** (2 / 3)
            total, first = variances.sum() / plain.sum() - 1, variances[:3] / plain[:3] - 1
            modes = " ".join(f"{each:+.1%}" for each in first)
            print(f"{name} {change}: total variance {total:+.1%}, first modes {modes}", flush=True)


if __name__ == "__main__":
    for wanted in sys.argv[1:] or [*COHORTS, "invariance"]:
        invariance() if wanted == "invariance" else cohort(wanted)
