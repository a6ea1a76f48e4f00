"""Twelve mouse skulls, from their files to landmarks carried as ALPACA and MALPACA carry them.

python Testing/benchmarks/skulls.py [FLAG ...]

The flags go to `build`. The marked and the judged skulls are those of SlicerMorph's tutorials.
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
from judging import DATA, figures, scored, timed

from SSMCorrespondenceLib.io.points.markups import read_landmarks

MESHES, LANDMARKS = DATA / "skull" / "meshes", DATA / "skull" / "landmarks"
JUDGED = ("B6C3F1", "BALB_CJ", "CAST_EIJ", "NZO")
# The marked skulls, and the target for the mean RMSE in mm.
TRIALS = {("A_J",): 0.26, ("SPRET", "PERC", "SF", "FVB_NJ", "B6129PF1"): 0.20}


def rmse(out, name):
    carried = read_landmarks(out / "landmarks" / f"{name}.mrk.json").points
    return np.sqrt(((carried - np.loadtxt(LANDMARKS / f"{name}.txt")) ** 2).sum(1).mean())


def carry(model, sources, target):
    with tempfile.TemporaryDirectory() as scratch:
        (marks := Path(scratch, "marks")).mkdir()
        for name in sources:
            shutil.copy(LANDMARKS / f"{name}.txt", marks)
        timing = timed(
            "carry", model, marks, "--shapes", MESHES, "--out", out := Path(scratch, "out")
        )
        errors = {name: rmse(out, name) for name in JUDGED}
    print(f"From {', '.join(sources)}: {timing}")
    each = "  ".join(f"{name} {error:.3f}" for name, error in errors.items())
    print(
        f"  RMSE {np.mean(list(errors.values())):.3f} mm (target {target:.2f})  {each}", flush=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        model = Path(home, "model")
        print("Build:", timed("build", MESHES, "--out", model, "--points", 4096, *sys.argv[1:]))
        print(f"  {figures(scored(MESHES, model / 'points', LANDMARKS))}", flush=True)
        for trial in TRIALS.items():
            carry(model, *trial)
