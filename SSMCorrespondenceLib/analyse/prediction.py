"""Classes for the subjects in files of corresponding points."""

from __future__ import annotations

from collections.abc import Iterable
from os import PathLike

from ..errors import InputError, Problem
from ..io.exchange.points import read_point_sets
from ..io.exchange.sources import find_sources
from ..progress import Progress, silent
from .classifier import Classifier, Prediction


def predict(
    classifier: Classifier,
    inputs: str | PathLike[str] | Iterable[str | PathLike[str]],
    progress: Progress = silent,
) -> dict[str, Prediction]:
    """By subject name, for the `points/` of `fit` or `build`, or anything that can be imported."""
    subjects, _ = find_sources(inputs)
    predictions = {}
    problems: list[Problem] = []
    for subject, found in zip(subjects, read_point_sets(subjects, progress), strict=True):
        try:
            predictions[subject.name] = classifier.predict(found.points, subject.name)
        except InputError as error:
            problems += error.problems
    if problems:
        raise InputError.of(problems)
    return predictions
