"""How a classifier was trained and judged, in the words of a paper."""

from __future__ import annotations

from ...analyse.classification.linear_classifiers import METHODS
from ...analyse.classification.regression import CrossValidation
from .test_methods import response_sentences


def validation(result: CrossValidation) -> str:
    count, blocks = int(result.folds.max()) + 1, result.study.blocks
    if count == result.study.units.max() + 1:
        return f"leaving out one {blocks.name if blocks else 'subject'} at a time"
    return f"{count}-fold cross-validation" + (f", grouped by {blocks.name}" if blocks else "")


def classifier_methods(result: CrossValidation) -> list[str]:
    variable = result.study.variable
    how, interval = "principal component regression", "Student's t"
    if variable.groups:
        how = f"{METHODS[result.method]} on principal component scores, with equal class weights"
        interval = "Wilson's score method, with the effective sample size for balanced accuracy"
    sentences = [
        *response_sentences(result.response),
        f"The target, {variable.name}, was predicted by {how}.",
        f"Performance was estimated by {validation(result)}.",
        "The components, and their number by generalised cross-validation, were found from each "
        "fold's training subjects alone. Correspondence and alignment used all the shapes, but "
        "never the target.",
        f"The 95% intervals follow {interval}. They treat the held-out predictions as independent, "
        "and so are somewhat too narrow.",
    ]
    if len(result.null):
        sentences.append(
            f"The p-value is from a permutation test that repeated the whole validation for "
            f"{len(result.null):,} shuffles of the target (seed {result.seed})."
        )
    return sentences
