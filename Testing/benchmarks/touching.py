"""Hearts and prostates with their structures apart: volumes, crossings, flags, time and symmetry.

python Testing/benchmarks/touching.py [heart] [prostate] [symmetry]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from judging import DATA, stages, timed

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.crossings import crossing_triangles
from SSMCorrespondenceLib.geometry.measures import enclosed_volume, lengths
from SSMCorrespondenceLib.io.cohorts.structures import read_structures


def volume_errors(member, cells, file):
    """Percent for each structure, against the voxels as SimpleITK reads them."""
    image = sitk.ReadImage(file)
    voxels = np.bincount(sitk.GetArrayViewFromImage(image).astype(int).ravel())[1:]
    meshes = [enclosed_volume(member.points, cells.surface_of(n)) for n in range(len(voxels))]
    return 100 * (np.abs(meshes) / (voxels * np.prod(image.GetSpacing())) - 1)


def cohort(name):
    labels = DATA / name / "labels"
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out")
        inputs = table if (table := DATA / name / "subjects.csv").exists() else labels
        timing = timed("build", inputs, "--out", out, "--separate", "--points", 3072)
        model, seconds = ssm.load_model(out), stages(out)
    members, cells = model.members, model.cells
    print(f"{name}: {len(members)} subjects, {timing}\n  {seconds}")
    errors = np.abs([volume_errors(e, cells, labels / f"{e.name}.nii.gz") for e in members])
    for structure, own in zip(cells.names, errors.T, strict=True):
        worst = ", ".join(f"{own[n]:.1f}% in {members[n].name}" for n in np.argsort(-own)[:3])
        print(f"  {structure}: volume error median {np.median(own):.1f}%, worst {worst}")
    modes = [model.instance(sd * np.eye(3)[mode]) for mode in range(3) for sd in (-2, 2)]
    for what, shapes in ("subjects", [e.points for e in members]), ("modes", [model.mean, *modes]):
        crossed = [int(crossing_triangles(each, cells.triangles).sum()) for each in shapes]
        print(f"  crossing triangles in {what}: {sum(crossed)}, in {np.count_nonzero(crossed)}")
    print("  folded or crossing:", sum(each.measures["folds"] for each in members))
    flagged = [each for each in ssm.judge(model) if each.flagged]
    print(
        f"  flagged {len(flagged)}",
        *(f"{e.name}: {e.reasons[0][:90]}" for e in flagged),
        sep="\n    ",
    )


def symmetry():
    """The mean of prostates and their mirror images, against its own mirror image."""
    mirror, subjects = np.diag([-1.0, 1, 1, 1]), []
    for each in ssm.read_cohort(DATA / "prostate/labels"):
        masks = read_structures(each, (), True)
        images = tuple(replace(mask, to_physical=mirror @ mask.to_physical) for mask in masks)
        subjects += [
            ssm.Subject(each.name, structures=masks),
            ssm.Subject(f"{each.name} mirrored", structures=images),
        ]
    model = ssm.build(subjects, mirror="never", points=3072)
    mean = model.mean - [model.mean[:, 0].mean(), 0, 0]
    for number, name in enumerate(model.cells.names):
        own = model.cells.surface_of(number)
        image = mean[np.unique(own)] * [-1, 1, 1]
        gaps = lengths(closest_points(mean, own, image) - image)
        print(f"{name}: {gaps.mean():.2f} mm from its mirror image, {gaps.max():.2f} mm at most")


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ["prostate", "symmetry", "heart"]:
        symmetry() if wanted == "symmetry" else cohort(wanted)
