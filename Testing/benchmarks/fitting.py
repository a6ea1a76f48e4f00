"""21 unseen hippocampi fitted to a model of 60, against building all 81 together.

python Testing/benchmarks/fitting.py
"""

import shutil
import tempfile
from pathlib import Path

from judging import HIPPOCAMPI, scored, timed


def measure(folder):
    timed("build", *HIPPOCAMPI[:60], "--out", folder / "model", "--no-report")
    timed("build", *HIPPOCAMPI[:81], "--out", folder / "together", "--no-report")
    print("fit:", timed("fit", folder / "model", *HIPPOCAMPI[60:81], "--out", folder / "fitted"))
    for part in ("model", "fitted"):
        shutil.copytree(folder / part / "points", folder / "joined", dirs_exist_ok=True)
    joined, together = (
        scored(HIPPOCAMPI[0].parent, folder / each) for each in ("joined", "together/points")
    )
    for name in ("gen5", "parts"):
        excess = joined[name] / together[name] - 1
        print(f"{name}: {joined[name]} fitted, {together[name]} together, {excess:+.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(scratch))
