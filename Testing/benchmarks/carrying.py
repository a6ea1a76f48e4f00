"""The error of carried landmarks on real cohorts, against the published ones.

python Testing/benchmarks/carrying.py [COHORT[=MODEL] ...]

Each cohort is built unless its model is given. Errors are the mean over the subjects that were not
marked of each one's RMSE, in mm. The teeth differ 200-fold in scale, so theirs are scaled to the
median tooth.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from judging import DATA, timed
from scipy.stats import spearmanr

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.similarity import rms_radius

POINTS = {"femur": 2048, "hip": 2048, "teeth": 2048, "skull": 4096}
DRAWS = 10


def carried(model, folder, sources):
    """(subjects, K) errors and spreads on the unmarked, the leave-one-out RMSE, and any alarm."""
    files = {name: folder / "landmarks" / f"{name}.txt" for name in model.names}
    found = ssm.carry(model, [files[name] for name in sources], workers=ssm.Workers(1))
    sizes = {each.name: rms_radius(each.points) for each in model.members}
    usual = np.median(list(sizes.values()))
    scales = {name: usual / size if folder.name == "teeth" else 1 for name, size in sizes.items()}
    own = found.placements
    others = [model.names[at] for at in model.distinct if model.names[at] not in sources]
    errors = [
        np.linalg.norm(own[n].points - np.loadtxt(files[n]), axis=1) * scales[n] for n in others
    ]
    spreads = [own[name].spread * scales[name] for name in others]
    left_out = rmse([own[name].errors * scales[name] for name in sources])
    alarmed = any("coarser mesh" not in each for each in found.warnings)
    return np.array(errors), np.array(spreads), left_out, alarmed


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors), axis=1)).mean()


def measure(model, folder):
    bare = replace(model, members=tuple(replace(each, files={}) for each in model.members))
    random, names = np.random.default_rng(0), [model.names[at] for at in model.distinct]
    for count in (1, 5):
        draws = [random.choice(names, count, replace=False).tolist() for _ in range(DRAWS)]
        errors, spreads, left_out, alarms = zip(
            *(carried(model, folder, e) for e in draws), strict=True
        )
        coarse = np.mean([rmse(carried(bare, folder, each)[0]) for each in draws])
        suggested = rmse(carried(model, folder, ssm.suggest_subjects(model, count))[0])
        own = np.array(list(map(rmse, errors)))
        print(
            f"{folder.name}, {count} marked: model's mesh {coarse:.3g}, "
            f"full surface {own.mean():.3g}, "
            f"suggested {suggested:.3g} (better than {np.sum(suggested < own)} of {DRAWS} draws)",
            flush=True,
        )
        if count > 1:
            rank = spearmanr(np.ravel(errors), np.ravel(spreads)).statistic
            print(
                f"  leave-one-out {np.mean(left_out):.3g}, rank correlation of spread and error "
                f"{rank:.2f}, draws with a warning {sum(alarms)}"
            )


if __name__ == "__main__":
    for wanted in sys.argv[1:] or POINTS:
        name, _, built = wanted.partition("=")
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(built or scratch)
            if not built:
                flags = ["--points", POINTS[name], "--no-report"]
                timed("build", DATA / name / "meshes", "--out", out, *flags)
            measure(ssm.load_model(out), DATA / name)
