"""Whether unseen subjects get uniform percentiles, and a planted bump is found where it is.

python Testing/benchmarks/percentiles.py SHARED [COHORT]...

Each draw builds a model from random subjects and fits others. A few of those are fitted again
with a Gaussian bump at a random place, whose width (its sigma) is a fifth of their radius.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from support.parts import with_bump

from SSMCorrespondenceLib import build, evaluate, read_cohort
from SSMCorrespondenceLib.analyse.normative.normative_model import percentile_among
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.similarity import rms_radius
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.pipeline.assess import assess
from SSMCorrespondenceLib.preprocess.raw_shape import raw_shape
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort
from SSMCorrespondenceLib.shapes import Contour, Subject, Surface

# The folder, the subjects in each model and fitted to it, and the draws.
COHORTS = {
    "hippocampi": ("hippocampus/labels", 21, 20, 8),
    "generated": (None, 21, 20, 5),
    "callosa": ("outlines/corpus_callosum/outlines.csv", 30, 40, 10),
}
BUMPED = 4
# Of the root-mean-square radius, which is about 13 mm for a hippocampus.
HEIGHTS = (0.2, 0.35)


def plainly(model, members):
    """Percentiles of the error under all modes, among the members' leave-one-out errors."""
    curve = evaluate(model, samples=2).generalisation
    shapes = np.array([model.pose(each.points, each.mirrored)(each.points) for each in members])
    squares = (shapes - model.truncate(curve.modes[-1]).project(shapes)) ** 2
    return [percentile_among(e, curve.samples[:, -1]) for e in np.sqrt(squares.sum(2).mean(1))]


def bumps(model, subjects, height, random):
    """Each bumped subject's percentile, and whether its peak is within two widths of the tip."""
    bumped, places = [], []
    for subject in subjects:
        form = raw_shape(read_structures(subject), Form(model.mean, model.cells))
        vertex, size = random.integers(len(form.points)), 0.2 * rms_radius(form.points)
        points = with_bump(form, vertex, height * rms_radius(form.points), size)
        shape = Surface(points, form.cells.triangles) if form.is_surface else Contour(points, True)
        bumped.append(Subject(subject.name, structures=(shape,)))
        places.append((points[vertex], 2 * size))
    return [
        (each.percentile, np.linalg.norm(each.member.points[abs(each.z).argmax()] - tip) < reach)
        for each, (tip, reach) in zip(assess(model, bumped).standings, places, strict=True)
    ]


def measure(name, cohort, size, unseen, draws):
    random, ours, plain, planted = np.random.default_rng(0), [], [], {h: [] for h in HEIGHTS}
    for _ in range(draws):
        drawn = [cohort[number] for number in random.permutation(len(cohort))]
        model = build(drawn[:size])
        found = assess(model, drawn[size : size + unseen])
        ours += [each.percentile for each in found.standings]
        plain += plainly(model, found.members)
        for height, results in planted.items():
            results += bumps(model, drawn[size : size + BUMPED], height, random)
    for title, values in (("reported", np.array(ours)), ("plain leave-one-out", np.array(plain))):
        fifths = np.histogram(values, 5, (0, 100))[0] / len(values)
        print(
            f"{name}, {len(values)} unseen, {title}: mean {values.mean():.0f}, "
            f"{(values > 95).mean():.1%} above 95, by fifths {fifths.round(2)}"
        )
    for height, results in planted.items():
        ranks, found_there = np.array(results).T
        print(
            f"{name}, {len(ranks)} bumps of {height}: median {np.median(ranks):.0f}, "
            f"{(ranks > 95).mean():.0%} above 95, peak at the bump in {found_there.mean():.0%}",
            flush=True,
        )


if __name__ == "__main__":
    for name in sys.argv[2:] or COHORTS:
        source, *counts = COHORTS[name]
        with tempfile.TemporaryDirectory() as folder:
            inputs = Path(sys.argv[1], "data", source) if source else write_demo_cohort(folder, 130)
            measure(name, read_cohort(inputs), *counts)
