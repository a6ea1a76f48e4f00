"""Does the product ever call a wrong model good?

python Testing/benchmarks/honesty.py [NAME ...]

Builds each shared cohort with default options, and judges it by anatomy that the optimiser never
saw. Then plants faults, and counts those that were put right, flagged or refused.
"""

import sys
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from anatomy import Known, by_labels, by_landmarks, by_scanner
from judging import DATA, HIPPOCAMPI, SHARED
from planted_faults import FAULTS, judged
from support.outlines import disguised, shared_outlines

import SSMCorrespondenceLib as ssm


def read(inputs, judge):
    return lambda: [judge(each) for each in ssm.read_cohort(inputs)]


def disguised_outlines(name, closed):
    """Turned, resampled and renumbered, so that only their first vertices tell the truth."""
    cohort, marks = disguised(shared_outlines(SHARED, name), closed)
    return [Known(each, own - own.mean(0)) for each, own in zip(cohort, marks, strict=True)]


def traced_outlines(name):
    """As they were digitised, each from the same anatomical start."""
    known = []
    for each in ssm.read_cohort(DATA / "outlines" / name):
        vertices = each.structures[0].vertices
        marks = vertices[np.linspace(0, len(vertices) - 1, 12).round().astype(int)]
        known.append(Known(each, marks - marks.mean(0)))
    return known


SHAPES = SHARED / "cases" / "shapes"
COHORTS = {
    "hippocampus": (read(HIPPOCAMPI, by_scanner), {}),
    "kidney": (read(DATA / "kidney/subjects.csv", by_scanner), {}),
    "kidney, no table": (read(DATA / "kidney/labels", by_scanner), {}),
    "femur": (read(DATA / "femur/meshes", by_landmarks), {}),
    "femur_cut": (read(DATA / "femur_cut/meshes", by_landmarks), {}),
    "hip": (read(DATA / "hip/meshes", by_landmarks), {}),
    "ankle": (read(DATA / "ankle/subjects.csv", by_scanner), {}),
    "teeth": (read(DATA / "teeth/meshes", by_landmarks), {}),
    "skull": (read(DATA / "skull/meshes", by_landmarks), {}),
    "heart": (read(DATA / "heart/subjects.csv", by_labels), {}),
    "prostate": (read(DATA / "prostate/labels", by_scanner), {}),
    "prostate zones": (
        read(DATA / "prostate/labels", partial(by_labels, separate=True)),
        {"separate": True},
    ),
    "faint_bump": (read(SHAPES / "faint_bump/meshes", by_landmarks), {}),
    "cups": (read(SHAPES / "cups/meshes", by_landmarks), {}),
    "hands": (partial(disguised_outlines, "hands", False), {}),
    "mouse_vertebrae": (partial(disguised_outlines, "mouse_vertebrae", True), {}),
    "corpus_callosum": (partial(traced_outlines, "corpus_callosum"), {}),
    "olive": (partial(traced_outlines, "olive"), {}),
}


def main(names):
    total = Counter()
    for name in names or [*COHORTS, *FAULTS]:
        start = time.perf_counter()
        if name in COHORTS:
            cohort, options = COHORTS[name]
            tally = judged(cohort(), **options)
        else:
            tally = FAULTS[name]()
        print(f"{name}: {tally} ({time.perf_counter() - start:.0f} s)", flush=True)
        total += tally.counts
    print(f"Wrong but good: {total['wrong but good']} (target 0)")
    for part, whole, target in (
        ("caught", "planted", "95% or more"),
        ("false alarms", "sound", "5% or less"),
    ):
        share = total[part] / max(total[whole], 1)
        print(
            f"{part.capitalize()}: {total[part]} of {total[whole]}, {share:.1%} (target {target})"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
