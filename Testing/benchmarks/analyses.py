"""Time and memory of the whole `test`, `classify`, `predict`, `export` and `import` commands.

python Testing/benchmarks/analyses.py [SUBJECTS]...
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from support.models import blobs
from support.studies import study_model

COMMANDS = {
    "tested": "test model.ssm --effect group",
    "adjusted": "test model.ssm --effect group --adjust age --adjust sex",
    "trained": "classify model.ssm --target group",
    "project": "export model.ssm --format shapeworks",
    "landmarks": "export model.ssm --format slicermorph",
    "imported": "import project",
    "predicted": "predict trained imported/points",
}


def measure(subjects):
    random = np.random.default_rng(0)
    group, sex = random.integers(2, size=(2, subjects))
    age = random.normal(60, 10, subjects)
    model = study_model(*blobs(subjects, 1024, modes=60), group=group, sex=sex, age=age)
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder) / "model.ssm")
        for out, command in COMMANDS.items():
            words = [sys.executable, "-m", "SSMCorrespondenceLib", *command.split(), "--out", out]
            start = time.perf_counter()
            process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
            _, status, used = os.wait4(process.pid, 0)
            assert status == 0, command
            print(
                f"{subjects} subjects, {command}: {time.perf_counter() - start:.1f} s, "
                f"{used.ru_utime + used.ru_stime:.1f} CPU s, {used.ru_maxrss / 1e3:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    for subjects in map(int, sys.argv[1:] or [130, 1300]):
        measure(subjects)
