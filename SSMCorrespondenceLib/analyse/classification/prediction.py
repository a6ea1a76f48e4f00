"""Classes for the subjects in files of corresponding points."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path

from ...errors import InputError, Problem
from ...io import formats
from ...io.cohorts.discovery import folder_inputs
from ...io.exchange.points import read_point_sets
from ...io.exchange.sources import find_sources
from ...progress import Progress, silent
from ...shapes import Array, Subject
from .classifier import Classifier, Prediction


class Predictions(dict[str, Prediction]):
    """By subject name. `skipped` names the subjects that could not be predicted, and says why."""

    def __init__(self, found: Mapping[str, Prediction], skipped: Iterable[Problem] = ()) -> None:
        super().__init__(found)
        self.skipped = tuple(skipped)


def predict(
    classifier: Classifier,
    inputs: str | PathLike[str] | Iterable[str | PathLike[str]],
    progress: Progress = silent,
) -> Predictions:
    """For the `points/` of `fit` or `build`, or anything that can be imported.

    A subject that cannot be predicted is `skipped`. If none can, an `InputError` names them all.
    """
    paths = [inputs] if isinstance(inputs, str | PathLike) else inputs
    problems: list[Problem] = []
    subjects = _find([Path(each).expanduser() for each in paths], problems)
    predictions = {}
    for name, points in _read(subjects, classifier, problems, progress).items():
        try:
            predictions[name] = classifier.predict(points, name)
        except InputError as error:
            problems += error.problems
    if not predictions:
        raise InputError.of(problems)
    return Predictions(predictions, problems)


def _find(paths: Sequence[Path], problems: list[Problem]) -> list[Subject]:
    """The subjects in those files that can be listed. The others are added to `problems`."""
    try:
        return find_sources(paths)[0]
    except InputError as error:
        problems += error.problems
        bad = {Path(each.subject) for each in error.problems}
    holders = {each.parent for each in bad if each.is_file()}.intersection(paths)
    files = [path for path in paths if path not in holders]
    files += [file for folder in sorted(holders) for file, _ in folder_inputs(folder)]
    rest = [file for file in files if file not in bad]
    return _find(rest, problems) if 0 < len(rest) < len(files) else []


def _read(
    subjects: Sequence[Subject], classifier: Classifier, problems: list[Problem], progress: Progress
) -> dict[str, Array]:
    """Each usable subject's (N, 3) points. The others are added to `problems`."""
    with suppress(InputError):
        return _points(subjects, progress)
    # The classifier decides the right number of points, since most subjects may have a wrong one.
    usable = []
    for batch in _batches(subjects):
        try:
            for name, points in _points(batch).items():
                classifier.check_count(points, name)
            usable += batch
        except InputError as error:
            problems += [_named(each, subject) for subject in batch for each in error.problems[:1]]
    # Some faults, such as landmarks in another order, show only beside the other subjects.
    while usable:
        try:
            return _points(usable)
        except InputError as error:
            problems += error.problems
            odd = {each.subject for each in error.problems}
            rest = [each for each in usable if each.name not in odd]
            usable = rest if len(rest) < len(usable) else []
    return {}


def _points(subjects: Sequence[Subject], progress: Progress = silent) -> dict[str, Array]:
    found = read_point_sets(subjects, progress)
    return {subject.name: each.points for subject, each in zip(subjects, found, strict=True)}


def _batches(subjects: Sequence[Subject]) -> Iterable[list[Subject]]:
    """Each subject alone, except that a TPS file can only be read whole."""
    batches: dict[object, list[Subject]] = defaultdict(list)
    for each in subjects:
        file = each.files[0]
        batches[file if formats.extension(file) == ".tps" else each.name].append(each)
    return batches.values()


def _named(problem: Problem, subject: Subject) -> Problem:
    """The problem under the subject's name, if it is under a file's or another specimen's."""
    if problem.subject == subject.name:
        return problem
    file = Path(problem.subject) if Path(problem.subject) in subject.files else subject.files[0]
    culprit = "" if file == Path(problem.subject) else f", because of {problem.subject}"
    cause = f"Its file {file.name} cannot be used{culprit}. {problem.cause}"
    return Problem(subject.name, cause, problem.remedy)
