"""Builds timed in turn with those of an earlier commit, so that both meet the same machine.

python Testing/benchmarks/beside.py [--commit 52b36ed] [--runs 3] [NAME ...]
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from judging import DATA, HIPPOCAMPI, ROOT, timed

# The points are given, since their default number differs between releases.
JOBS = {
    "standard": HIPPOCAMPI[:21],
    "femur": [DATA / "femur/meshes", "--points", 2048],
    "hip": [DATA / "hip/meshes", "--points", 2048],
    "teeth": [DATA / "teeth/meshes", "--points", 2048],
    "kidney": [DATA / "kidney/subjects.csv", "--points", 1024],
    "prostate": [DATA / "prostate/labels", "--points", 1024],
    "130": HIPPOCAMPI,
}


def compare(name, earlier, runs):
    """Median seconds on the clock, and CPU seconds."""
    timings = {earlier: [], ROOT: []}
    for _ in range(runs):
        for source, own in timings.items():
            with tempfile.TemporaryDirectory() as scratch:
                out = Path(scratch, "out")
                timing = timed("build", *JOBS[name], "--out", out, source=source, memory=False)
            own.append((timing.wall, timing.cpu))
    then, now = (np.median(own, axis=0) for own in timings.values())
    print(
        f"{name}: {now[0]:.1f} s against {then[0]:.1f}, or {now[0] / then[0]:.2f} of it;"
        f" {now[1]:.1f} CPU s against {then[1]:.1f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(JOBS))
    parser.add_argument("--commit", default="52b36ed")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as earlier:
        archive = subprocess.check_output(["git", "archive", arguments.commit], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", earlier], input=archive, check=True)
        for source in (earlier, ROOT):
            with tempfile.TemporaryDirectory() as scratch:
                timed("demo", "--out", Path(scratch, "warm"), source=source)
        for name in arguments.names:
            compare(name, earlier, arguments.runs)


if __name__ == "__main__":
    main()
