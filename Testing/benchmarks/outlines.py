"""Accuracy and speed on outlines.

python Testing/benchmarks/outlines.py SHARED [accuracy] [speed] [race] [large] [nodes]
"""

import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.outlines import built, cohort_of, disguised, points_of, shared_outlines

from SSMCorrespondenceLib import Options, Workers, fit, load_model
from SSMCorrespondenceLib.analyse.quality.comparison import MEASURES
from SSMCorrespondenceLib.correspondence.curve import start
from SSMCorrespondenceLib.correspondence.curve.probing import SEARCH_DEPTH
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.pipeline.compare import compare
from SSMCorrespondenceLib.preprocess.reading import open_subjects
from SSMCorrespondenceLib.samples.box_bump import box_bumps
from SSMCorrespondenceLib.thesis.race import race

METHODS = {
    "even": {"method": "even"},
    "closest": {"method": "closest"},
    **{
        name: {"method": name, "anatomy": 0}
        for name in ("trace", "determinant", "mem", "mdl", "kernel-mdl")
    },
    "default": {},
}


def judged_cohorts(shared):
    hands, marks = disguised(shared_outlines(shared, "hands"), False)
    mice, vertices = disguised(shared_outlines(shared, "mouse_vertebrae"), True)
    boxes = box_bumps()
    return {
        "hands": (hands, np.array(marks), False),
        "vertebrae": (mice, np.array(vertices)[:, ::10], True),
        "box-bump": (boxes.cohort, boxes.landmarks, True),
    }


def accuracy(shared):
    """Landmark error by the independent scorer, as a percentage of outline length."""
    sys.path.append(str(shared / "tools"))
    from score import landmark_error

    for name, (cohort, marks, closed) in judged_cohorts(shared).items():
        sizes = [Polyline.through(each.structures[0].vertices, closed).length for each in cohort]
        for method, options in METHODS.items():
            model = built(cohort, points=257, **options)
            error = 100 * np.mean(landmark_error(points_of(model.members), marks) / sizes)
            print(f"{name}, {method}: {error:.3f}%, first mode {model.variance_shares[0]:.1%}")
        model = built(cohort[::2], points=257)
        points = np.empty((len(cohort), 257, 3))
        points[::2], points[1::2] = map(points_of, (model.members, fit(model, cohort[1::2])))
        error = 100 * np.mean((landmark_error(points, marks) / sizes)[1::2])
        print(f"{name}, half fitted to a model of the rest: {error:.3f}%")


def command(name, cohort, *flags):
    """Time the whole command, report included, on a long table."""
    with tempfile.TemporaryDirectory() as folder:
        table, out = Path(folder, "outlines.csv"), Path(folder, "out")
        rows = (
            f"{each.name},{number},{x:.9g},{y:.9g}"
            for each in cohort
            for number, (x, y, _) in enumerate(each.structures[0].vertices)
        )
        table.write_text("\n".join(["subject,point,x,y", *rows]))
        words = [sys.executable, "-m", "SSMCorrespondenceLib", "build", table, "--out", out, *flags]
        before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
        subprocess.run(words, check=True, capture_output=True)
        wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu = sum(after[:2]) - sum(before[:2])
        print(f"{name}: {wall:.1f} s, {cpu:.1f} CPU s, {after.ru_maxrss / 1024:.0f} MB so far")
        return load_model(out / "model.ssm")


def speed(shared):
    command("40 hands", judged_cohorts(shared)["hands"][0], "--points", "257")
    model = command("647 corpora callosa", cohort_of(shared_outlines(shared, "corpus_callosum")))
    rows = (model.aligned - model.aligned.mean(0)).reshape(len(model.members), -1)
    plain = np.linalg.svd(rows, compute_uv=False)[: model.rank] ** 2 / (len(rows) - 1)
    worst = np.abs(plain - model.variances).max() / plain[0]
    print(f"Variances differ from a plain SVD's by at most {worst:.0e} of the first.")


def large(shared):
    random, shapes = np.random.default_rng(0), shared_outlines(shared, "corpus_callosum") * 10
    jittered = [each + random.normal(0, 0.1, each.shape) * [1, 1, 0] for each in shapes]
    command("6,470 corpora callosa", cohort_of(jittered))


def races(shared):
    for name in ("hands", "box-bump"):
        cohort = judged_cohorts(shared)[name][0][:24]
        with Workers(1) as workers:
            run = race(open_subjects(cohort, Options(), workers)[0], Options(), workers)
        print(f"{name}: the search takes {run.search[-1, 0]:.1f} CPU s to {run.search[-1, 1]:.4f}")
        for label, own in (("all nodes", run.gradient), ("same nodes", run.coarse_gradient)):
            leads = (
                f"{run.lead(own):.0f} times sooner ({run.lead(own, 0.99):.0f} to 99% of its gain)"
            )
            print(f"  gradient, {label}: {leads}; {own[-1, 0]:.2f} CPU s to {own[-1, 1]:.4f}")


def eight_nodes(shared):
    """MEM against MDL as in the thesis: eight moving nodes, a master for MDL, no guards."""
    names = ("hands", "corpus_callosum", "mouse_vertebrae", "olive")
    cohorts = {"box-bump": box_bumps().cohort}
    cohorts |= {name: cohort_of(shared_outlines(shared, name)[:21]) for name in names}
    with patch.object(start, "CurveTemplate", partial(start.CurveTemplate, depth=SEARCH_DEPTH)):
        for name, cohort in cohorts.items():
            methods = [f"mdl:master={cohort[0].name}", "mem"]
            found = compare(cohort, methods, workers=Workers(1), anatomy=0, guards=False, points=64)
            percents = [f"{each} {found.percent('mem', each):+.0f}%" for each in MEASURES]
            piles = [f"{each.pile_up:.1%}" for each in found.entries.values()]
            print(f"{name}: {', '.join(percents)}; pile-up of MDL and MEM: {', '.join(piles)}")


if __name__ == "__main__":
    parts = {
        "accuracy": accuracy,
        "speed": speed,
        "race": races,
        "large": large,
        "nodes": eight_nodes,
    }
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
