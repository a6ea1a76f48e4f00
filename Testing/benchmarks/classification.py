"""The comparison of thesis chapter 8: does better correspondence classify better?

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/classification.py OUTLINES [COHORT]...

OUTLINES is the folder that holds mouse_vertebrae and corpus_callosum.
"""

import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import numpy as np
from support.studies import with_columns

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.classification.cross_validation import classify
from SSMCorrespondenceLib.pipeline.import_ import import_points

TARGETS = {"mouse_vertebrae": ["group"], "corpus_callosum": ["sex", "diagnosis"]}
BUILDS = {
    "Default build": {},
    "MEM": {"method": "mem", "anatomy": 0},
    "MDL": {"method": "mdl", "anatomy": 0},
}


def models(folder):
    for name, options in BUILDS.items():
        yield name, ssm.build(ssm.read_cohort(folder), **options)
    given = import_points(folder)
    yield f"{len(given.mean)} given points", given
    if folder.name == "mouse_vertebrae":
        marked = [replace(each, points=each.points[::10]) for each in given.members]
        yield "6 given landmarks", ssm.ShapeModel.from_members(marked)


def compare(folder):
    for name, model in models(folder):
        for target in TARGETS[folder.name]:
            # The three kinds of ADHD are one class.
            labels = [each.covariates[target].partition("-")[0] for each in model.members]
            labelled = with_columns(model, x=labels)
            result = classify(labelled, "x", method="logistic")
            rates, sizes = result.by_class["sensitivity"], result.confusion.sum(1)
            error = np.sqrt((rates * (1 - rates) / sizes).sum()) / len(sizes)
            others = [classify(labelled, "x", method=m, permutations=0) for m in ("lda", "svm")]
            figures = [
                result.accuracy,
                *result.headline.values(),
                result.p_value,
                result.null.mean(),
            ]
            figures += [each.balanced_accuracy for each in others]
            cells = " | ".join(f"{each:.3f}" for each in figures)
            balanced = f"{result.balanced_accuracy:.3f} ± {error:.3f}"
            print(f"| {folder.name}, {target} | {name} | {balanced} | {cells} |", flush=True)


if __name__ == "__main__":
    print(
        "| Task | Points | Balanced accuracy | Accuracy | Sensitivity | Specificity | ROC area "
        "| p | Shuffled | LDA | SVM |"
    )
    for cohort in sys.argv[2:] or TARGETS:
        compare(Path(sys.argv[1]) / cohort)
