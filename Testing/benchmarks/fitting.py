"""21 unseen hippocampi fitted to a model of 60, against building all 81 together.

python Testing/benchmarks/fitting.py SHARED
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def command(*words):
    """Wall and CPU seconds of one whole command, its workers included."""
    before, start = os.times(), time.perf_counter()
    program = [sys.executable, "-m", "SSMCorrespondenceLib", *words]
    subprocess.run(program, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start, sum(os.times()[2:4]) - sum(before[2:4])


def measure(shared, folder):
    labels = shared / "data" / "hippocampus" / "labels"
    files = sorted(labels.iterdir())[:81]
    command("build", *files[:60], "--out", folder / "model", "--no-report")
    command("build", *files, "--out", folder / "together", "--no-report")
    wall, cpu = command("fit", folder / "model", *files[60:], "--out", folder / "fitted")
    print(f"fit, with its report: {wall:.1f} s, {cpu:.1f} CPU s")
    for part in ("model", "fitted"):
        shutil.copytree(folder / part / "points", folder / "joined", dirs_exist_ok=True)
    points = folder / "joined", folder / "together" / "points"
    scorer = [sys.executable, shared / "tools" / "score.py", labels, *points, "--json"]
    joined, together = map(json.loads, subprocess.check_output(scorer).splitlines())
    for name in ("gen5", "parts"):
        excess = joined[name] / together[name] - 1
        print(f"{name}: {joined[name]} fitted, {together[name]} together, {excess:+.1%}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        measure(Path(sys.argv[1]), Path(scratch))
