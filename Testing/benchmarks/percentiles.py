"""Whether unseen subjects get uniform percentiles, and a planted bump is found where it is.

python Testing/benchmarks/percentiles.py SHARED [COHORT]...

Each draw builds a model from random subjects and fits others. A few of those are fitted again
with a bump a fifth of their radius high and wide, which is about 2.6 mm on a hippocampus.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from support.parts import with_bump

from SSMCorrespondenceLib import build, read_cohort
from SSMCorrespondenceLib.analyse.norms import Norms, percentile_among
from SSMCorrespondenceLib.geometry.form import Form
from SSMCorrespondenceLib.geometry.similarity import rms_radius
from SSMCorrespondenceLib.io.structures import read_structures
from SSMCorrespondenceLib.pipeline.assess import assess
from SSMCorrespondenceLib.prepare.forms import given_form
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort
from SSMCorrespondenceLib.shapes import Contour, Subject, Surface

# The folder, the subjects in each model and fitted to it, and the draws.
COHORTS = {
    "hippocampi": ("hippocampus/labels", 21, 25, 8),
    "generated": (None, 21, 25, 6),
    "callosa": ("outlines/corpus_callosum/outlines.csv", 30, 40, 10),
}
BUMPED = 5


def along_too(model, members):
    """Percentiles by plain leave-one-out, in which sliding along the surface counts too."""
    norms = Norms(model.aligned - model.mean, Form(model.mean, model.cells))
    shapes = [model.pose(each.points, each.mirrored)(each.points) for each in members]
    return [percentile_among(norms.measure(s - model.mean)[0], norms.distances) for s in shapes]


def bumps(model, subjects, random):
    """Each bumped subject's percentile, and whether its peak is within two widths of the tip."""
    bumped, places = [], []
    for subject in subjects:
        form = given_form(read_structures(subject), Form(model.mean, model.cells))
        vertex, size = random.integers(len(form.points)), 0.2 * rms_radius(form.points)
        points = with_bump(form, vertex, size, size)
        shape = Surface(points, form.cells.triangles) if form.is_surface else Contour(points, True)
        bumped.append(Subject(subject.name, structures=(shape,)))
        places.append((points[vertex], 2 * size))
    return [
        (each.percentile, np.linalg.norm(each.member.points[abs(each.z).argmax()] - tip) < reach)
        for each, (tip, reach) in zip(assess(model, bumped).standings, places, strict=True)
    ]


def measure(name, cohort, size, unseen, draws):
    random, ours, plain, planted = np.random.default_rng(0), [], [], []
    for _ in range(draws):
        drawn = [cohort[number] for number in random.permutation(len(cohort))]
        model = build(drawn[:size])
        found = assess(model, drawn[size : size + unseen])
        ours += [each.percentile for each in found.standings]
        plain += along_too(model, found.members)
        planted += bumps(model, drawn[size : size + BUMPED], random)
    for title, values in (("reported", np.array(ours)), ("plain leave-one-out", np.array(plain))):
        fifths = np.histogram(values, 5, (0, 100))[0] / len(values)
        print(
            f"{name}, {len(values)} unseen, {title}: mean {values.mean():.0f}, "
            f"{(values > 95).mean():.1%} above 95, by fifths {fifths.round(2)}"
        )
    ranks, found_there = np.array(planted).T
    print(
        f"{name}, {len(ranks)} bumps: median {np.median(ranks):.0f}, {(ranks > 95).mean():.0%} "
        f"above 95, peak at the bump in {found_there.mean():.0%}",
        flush=True,
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or COHORTS:
        source, *counts = COHORTS[name]
        with tempfile.TemporaryDirectory() as folder:
            inputs = Path(sys.argv[1], "data", source) if source else write_demo_cohort(folder, 130)
            measure(name, read_cohort(inputs), *counts)
