"""Bones whose scans stop at different levels: the figures of docs/extent.md.

python Testing/benchmarks/extent.py [femur_cut] [tibia] [seeds] [untouched]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from judging import DATA, HIPPOCAMPI, SHARED, figures, scored, timed

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.clipping import clip
from SSMCorrespondenceLib.io.cohorts.structures import read_structures

FEMURS, TIBIAS = DATA / "femur_cut", DATA / "ankle" / "tibia"
HEARTS = sorted((DATA / "heart" / "labels").iterdir())[:40]
UNTOUCHED = {
    **{name: (DATA / name / "meshes", ()) for name in ("femur", "hip", "teeth")},
    **{name: (DATA / name / "labels", ()) for name in ("kidney", "prostate")},
    **{name: (SHARED / "cases/shapes" / name / "meshes", ()) for name in ("side_holes", "cups")},
    **{f"heart {own}": (HEARTS, own) for own in ((), (1,), (2,), (3,), (2, 3))},
    **{f"hippocampus {own}": (HIPPOCAMPI[:21], own) for own in ((), (1,), (2,))},
    "talus": (DATA / "ankle" / "talus", ()),
}


def compared(inputs, shapes, landmarks=None):
    """Build without and with trimming, and return the trimmed model."""
    for flags in (["--no-trim"], []):
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            timing = timed("build", inputs, "--out", out, "--jobs", 1, *flags)
            scores, model = scored(shapes, out / "points", landmarks), ssm.load_model(out)
        flagged = [each.name for each in ssm.judge(model) if each.flagged]
        print(shapes.parent.name, *flags, f"{len(model.members)} subjects, {timing}")
        print(f"  {figures(scores, ('spread', 'marks', 'off'))}  flagged {flagged}")
        if "share_kept" in model.members[0].covariates:
            shares = [float(each.covariates["share_kept"]) for each in model.members]
            print(
                f"  mode 1 against share_kept {np.corrcoef(shares, model.scores[:, 0])[0, 1]:.2f}"
            )
    least = min(model.members, key=lambda each: each.measures["trimmed_mm"])
    mm, percent = least.measures["trimmed_mm"], least.measures["trimmed_percent"]
    print(f"  {least.name} set the level, and lost {mm:.1f} mm, {percent:.1f}% of its surface")


def seeds():
    """Six femurs with open cuts, with other seeds, and with their vertices in other orders."""
    bones = []
    for subject in ssm.read_cohort(FEMURS / "meshes")[:6]:
        (bone,) = read_structures(subject)
        centred = bone.vertices - bone.vertices.mean(0)
        heights = centred @ np.linalg.eigh(centred.T @ centred)[1][:, 2]
        heights *= np.sign((heights**3).sum())
        bones.append(clip(bone.vertices, bone.triangles, heights.max() - 8 - heights))
    variances = []
    for seed in range(5):
        cohort = []
        for number, (vertices, triangles) in enumerate(bones):
            order = np.random.default_rng(seed).permutation(len(vertices))
            surface = ssm.Surface(vertices[order], order.argsort()[triangles])
            cohort.append(ssm.Subject(f"s{number}", structures=(surface,)))
        variances.append(ssm.build(cohort, workers=ssm.Workers(1), seed=seed).variances[0])
    furthest = np.abs(variances / np.mean(variances) - 1).max()
    print(f"first variance {np.round(variances)} mm², within {furthest:.1%} of their mean")


def untouched():
    for name, (inputs, labels) in UNTOUCHED.items():
        found = ssm.check(ssm.read_cohort(inputs), workers=ssm.Workers(1), labels=labels)
        said = [" ".join(each) for each in (*found.notes.values(), *found.warnings.values())]
        count = sum("Trimmed" in each or "left out. Use complete" in each for each in said)
        print(f"{name}: {count} of {len(found.warnings)} trimmed or left out", flush=True)


JOBS = {
    "femur_cut": lambda: compared(FEMURS / "subjects.csv", FEMURS / "meshes", FEMURS / "landmarks"),
    "tibia": lambda: compared(TIBIAS, TIBIAS),
    "seeds": seeds,
    "untouched": untouched,
}

if __name__ == "__main__":
    for wanted in sys.argv[1:] or JOBS:
        JOBS[wanted]()
