"""Time and memory on many subjects, many points and large volumes.

python Testing/benchmarks/scale.py [skulls] [130] [1300] [core] [points] [volumes]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from judging import DATA, HIPPOCAMPI, figures, folds, scored, stages, timed
from scipy import ndimage
from scipy.spatial.transform import Rotation

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence import tuning
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.shapes import Cells


def built(name, scratch, inputs, *more):
    out = scratch / "out"
    print(f"{name}: {timed('build', *inputs, '--out', out, *more)}\n  {stages(out)}")
    print(f"  folds {folds(out)}", flush=True)
    return out


def real(scratch):
    out = built("130 hippocampi", scratch, HIPPOCAMPI)
    print(f"  {figures(scored(HIPPOCAMPI[0].parent, out / 'points'))}")


def warped(scratch):
    """Each real label under ten smooth random warps of about a voxel."""
    rng = np.random.default_rng(0)
    for path in HIPPOCAMPI:
        image = sitk.ReadImage(path)
        inside = np.pad(sitk.GetArrayFromImage(image) > 0, 3).astype(np.float32)
        for copy in range(10):
            shifts = [
                ndimage.zoom(each, np.divide(inside.shape, 4), order=1)
                for each in rng.normal(size=(3, 4, 4, 4))
            ]
            moved = ndimage.map_coordinates(inside, np.indices(inside.shape) + shifts, order=1)
            name = path.name.replace(".nii", f"_{copy}.nii")
            sitk.WriteImage(sitk.GetImageFromArray((moved > 0.5).astype(np.uint8)), scratch / name)
    built("1,300 warped hippocampi", scratch, sorted(scratch.glob("*.nii.gz")))


def core(scratch):
    """What it costs in quality to optimise only a tenth of a cohort, and fit the rest."""
    for size in (130, 13):
        tuning.MOST_GROUPWISE = tuning.CORE_SIZE = size
        ssm.write_results(ssm.build(ssm.read_cohort(HIPPOCAMPI)), scratch / str(size), report=False)
        scores = scored(HIPPOCAMPI[0].parent, scratch / str(size) / "points")
        print(f"core of {size} in 130: {figures(scores)}", flush=True)


def points(scratch):
    out = built("20 femurs, 10,000 points", scratch, [DATA / "femur/meshes"], "--points", 10_000)
    scores = scored(DATA / "femur/meshes", out / "points", DATA / "femur/landmarks")
    print(f"  {figures(scores)}")


def volumes(scratch):
    """Hippocampi blown up to the size of a liver, inside CT-sized volumes."""
    for path in HIPPOCAMPI[:21]:
        small = sitk.GetArrayFromImage(sitk.ReadImage(path)) > 0
        large = ndimage.zoom(ndimage.gaussian_filter(small.astype("f4"), 0.7), 6, order=1) > 0.5
        voxels = np.zeros((500, 512, 512), np.int16)
        voxels[tuple(slice(80, 80 + size) for size in large.shape)] = large
        sitk.WriteImage(sitk.GetImageFromArray(voxels), scratch / path.name)
    built("21 labels in 512 x 512 x 500", scratch, sorted(scratch.glob("*.nii.gz")))


def skulls(scratch):
    """The twelve real ones, each several times under a smooth warp and in a random pose."""
    rng, meshes = np.random.default_rng(0), sorted((DATA / "skull/meshes").glob("*.ply"))
    for number in range(50):
        (mesh,) = read_structures(ssm.Subject("skull", (meshes[number % len(meshes)],)))
        waves = np.sin(mesh.vertices @ rng.normal(0, 0.2, (3, 4)) + rng.uniform(0, 6, 4))
        warped = mesh.vertices + waves @ rng.normal(0, 0.15, (4, 3))
        turned = Rotation.random(random_state=number).apply(warped)
        ssm.Shape(turned, Cells(mesh.triangles)).save(scratch / f"s{number}.ply")
    built("50 warped skulls", scratch, sorted(scratch.glob("*.ply")))


CASES = {
    "skulls": skulls,
    "130": real,
    "1300": warped,
    "core": core,
    "points": points,
    "volumes": volumes,
}

if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as folder:
            CASES[case](Path(folder))
