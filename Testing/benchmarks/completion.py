"""The error of completing real unseen shapes, and how often the stated uncertainty covers it.

python Testing/benchmarks/completion.py SHARED [COHORT]...

Seven tenths of each shape are kept, on one side of a random plane or along an outline. Meshes and
outlines are then turned at random, and label volumes stay as they were scanned.
"""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from scipy.spatial.transform import Rotation
from support.parts import cut_mask, cut_mesh, cut_outline

from SSMCorrespondenceLib import Workers, build, read_cohort
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.measures import unit
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.pipeline.complete import complete
from SSMCorrespondenceLib.preprocess.raw_shape import raw_shape
from SSMCorrespondenceLib.shapes import Subject

# The folder, the subjects in the model and those that are cut, and the forms of the parts.
COHORTS = {
    "hippocampi": ("hippocampus/labels", 60, 40, ("mesh", "mask")),
    "femurs": ("femur/meshes", 12, 8, ("mesh",)),
    "kidneys": ("kidney/labels", 30, 20, ("mask",)),
    "callosa": ("outlines/corpus_callosum/outlines.csv", 60, 40, ("outline",)),
    "vertebrae": ("outlines/mouse_vertebrae/outlines.csv", 40, 36, ("outline",)),
}
KEPT = 0.7


def cut(subject, model, kind, random):
    """A part of the subject, and its whole in the same pose."""
    structures = read_structures(subject)
    whole = raw_shape(structures, Form(model.mean, model.cells))
    direction = unit(random.standard_normal(3))
    if kind == "mask":
        return cut_mask(structures[0], direction, KEPT), whole
    if kind == "outline":
        rotation = Rotation.from_euler("z", random.uniform(0, 2 * np.pi)).as_matrix()
        whole = Form(whole.points @ rotation, whole.cells)
        return cut_outline(whole.points, random.random(), KEPT), whole
    rotation = Rotation.from_quat(random.standard_normal(4)).as_matrix()
    whole = Form(whole.points @ rotation, whole.cells)
    return cut_mesh(whole.points, whole.cells.triangles, direction, KEPT), whole


def measure(name, cohort, size, unseen, kinds):
    random = np.random.default_rng(0)
    drawn = [cohort[number] for number in random.permutation(len(cohort))]
    model = build(drawn[:size])
    for kind in kinds:
        cuts = [cut(each, model, kind, random) for each in drawn[size : size + unseen]]
        parts = [Subject(str(number), structures=(p,)) for number, (p, _) in enumerate(cuts)]
        start, rows = time.process_time(), []
        wholes = complete(model, parts, Workers(1), skip_bad=True).wholes
        seconds = (time.process_time() - start) / len(parts)
        for found in wholes:
            (part, whole), points = cuts[int(found.member.name)], found.member.points
            feet = whole.locations(points).interpolate(whole.corners, whole.points)
            # What was cut away is judged by the truth, not by what the completion says it saw.
            added = raw_shape([part], whole).distances(feet) > whole.spacing / 2
            errors = whole.distances(points)
            z = errors[added] / found.deviations[added]
            means = errors[~added], errors[added], found.deviations[added], z < 1, z < 1.96
            rows.append([each.mean() for each in means])
        seen, missed, deviation, one, two = np.mean(rows, 0)
        print(
            f"{name}, {len(rows)} of {len(parts)} as {kind}: "
            f"error {seen:.3g} seen, {missed:.3g} added; "
            f"SD {deviation:.3g}; {one:.0%} within 1 SD, {two:.0%} within 1.96; "
            f"{sum(bool(each.member.warnings) for each in wholes)} warned; {seconds:.2f} CPU s",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[2:] or COHORTS:
        source, *details = COHORTS[name]
        measure(name, read_cohort(Path(sys.argv[1], "data", source)), *details)
