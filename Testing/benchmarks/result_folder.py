"""CPU time to evaluate a model and write its folder, and false alarms of the outlier score.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/result_folder.py
"""

import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.models import blobs, model_of

SIZES = [(21, 1024), (130, 1024), (1300, 1024), (20, 10_000)]
COHORTS_OF_EACH_KIND = 100


def time_writing():
    for subjects, points in SIZES:
        model = model_of(*blobs(subjects, points, modes=60))
        with tempfile.TemporaryDirectory() as folder:
            start = time.process_time()
            # Imported here, so that the first size pays for it as a command does.
            from SSMCorrespondenceLib.present.build_results import write_results

            write_results(model, folder)
            print(f"{subjects} subjects, {points} points: {time.process_time() - start:.2f} CPU s")


def count_false_alarms():
    from SSMCorrespondenceLib.analyse.quality.verdicts import judge

    alarms = [
        judge(model_of(blobs(subjects, 24, seed, modes, noise)[0]))[0].flagged
        for modes, noise in [(1, 0), (3, 0), (8, 0.02), (30, 0.05)]
        for subjects in (5, 8, 12, 21, 60)
        for seed in range(COHORTS_OF_EACH_KIND)
    ]
    print(f"Healthy Gaussian cohorts with a subject flagged: {sum(alarms)} of {len(alarms)}")


if __name__ == "__main__":
    time_writing()
    count_false_alarms()
