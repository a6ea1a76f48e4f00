"""Five diagnoses from both phases of the hearts, by leaving out one patient at a time.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/heart_phases.py MODEL

MODEL is of the 200 hearts, with their table's columns patient, phase and diagnosis.
"""

import sys

import SSMCorrespondenceLib as ssm

if __name__ == "__main__":
    model = ssm.load_model(sys.argv[1])
    for choices in (
        {"together": "phase"},
        {"together": "phase", "size": "remove"},
        {"change": "phase"},
    ):
        result = ssm.classify(model, "diagnosis", permutations=0, skip_missing=True, **choices)
        hits = dict(zip(result.study.variable.groups, result.confusion.diagonal(), strict=True))
        print(f"{choices}: {result.balanced_accuracy:.2f}", *(f"{e} {n}" for e, n in hits.items()))
