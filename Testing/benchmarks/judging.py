"""What the benchmarks on real cohorts share: the data, a timed command, and the outside scorer."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("SSM_SHARED", ROOT.parent / "shared"))
DATA = SHARED / "data"
HIPPOCAMPI = sorted((DATA / "hippocampus" / "labels").glob("*.nii.gz"))


@dataclass
class Timing:
    wall: float
    cpu: float
    megabytes: float

    def __str__(self):
        peak = f", peak {self.megabytes:.0f} MB" * bool(self.megabytes)
        return f"{self.wall:.1f} s on the clock, {self.cpu:.1f} CPU s{peak}"


def timed(*words, source=ROOT, memory=True):
    """Run the command line. Memory is the peak of all its processes, shared pages counted once.

    Watching the `memory` takes time from the command, so exact times are taken without it.
    """
    line = [sys.executable, "-P", "-m", "SSMCorrespondenceLib", *map(str, words)]
    # Compiled modules are kept, as in any installation.
    variables = {**os.environ, "PYTHONPATH": str(source), "PYTHONDONTWRITEBYTECODE": ""}
    before, start, peak = os.times(), time.perf_counter(), 0
    process = psutil.Popen(line, stdout=subprocess.DEVNULL, env=variables)
    while True:
        try:
            status = process.wait(0.25 if memory else None)
            break
        except psutil.TimeoutExpired:
            peak = max(peak, sum(map(_memory, [process, *process.children(recursive=True)])))
    wall, after = time.perf_counter() - start, os.times()
    if status:
        raise SystemExit(f"{words[0]} failed with status {status}")
    return Timing(wall, sum(after[2:4]) - sum(before[2:4]), peak / 1e6)


def _memory(process):
    try:
        full = process.memory_full_info()
    except psutil.Error:
        return 0
    return getattr(full, "pss", full.rss)


def scored(shapes, points, landmarks=None):
    line = [sys.executable, SHARED / "tools" / "score.py", shapes, points, "--json"]
    line += ["--landmarks", landmarks] if landmarks else []
    return json.loads(subprocess.run(line, check=True, capture_output=True).stdout)


def figures(scores, names=("gen5", "spec5", "parts", "marks", "gap", "off")):
    return "  ".join(f"{name} {scores[name]}" for name in names if name in scores)


def folds(out):
    from SSMCorrespondenceLib import load_model

    return sum(member.measures["folds"] for member in load_model(out).members)


def stages(out):
    seconds = json.loads((out / "summary.json").read_text(encoding="utf-8"))["seconds"]
    return "  ".join(f"{stage} {value:.2f}" for stage, value in seconds.items())
