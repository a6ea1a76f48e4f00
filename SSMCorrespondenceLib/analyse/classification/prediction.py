"""Classes for the subjects in files of corresponding points."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

from ...errors import InputError, Problem
from ...io.cohorts.discovery import folder_inputs
from ...io.exchange.points import PointSet, find_disagreements, read_each_point_set
from ...io.exchange.sources import find_sources
from ...io.files import as_paths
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
    """Classify the subjects in a `points/` folder of `fit` or `build`, or any importable files.

    A subject that cannot be predicted is `skipped`. If none can, an `InputError` names them all.
    """
    problems: list[Problem] = []
    subjects = _find(as_paths(inputs), problems)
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
    usable: dict[Subject, PointSet] = {}
    for subject, found in zip(subjects, read_each_point_set(subjects, progress), strict=True):
        if isinstance(found, InputError):
            problems.append(_named(found.problems[0], subject))
        # The classifier says how many points are right, since most subjects may have too few.
        elif problem := classifier.count_problem(found.points, subject.name):
            problems.append(problem)
        else:
            usable[subject] = found
    # Some faults, such as landmarks in another order, show only beside the other subjects.
    problems += (disagreements := find_disagreements(list(usable), list(usable.values())))
    odd = {each.subject for each in disagreements}
    return {each.name: found.points for each, found in usable.items() if each.name not in odd}


def _named(problem: Problem, subject: Subject) -> Problem:
    """The problem under the subject's name, where it was reported for a file."""
    if problem.subject == subject.name:
        return problem
    file = Path(problem.subject) if Path(problem.subject) in subject.files else subject.files[0]
    culprit = "" if file == Path(problem.subject) else f", because of {problem.subject}"
    cause = f"Its file {file.name} cannot be used{culprit}. {problem.cause}"
    return Problem(subject.name, cause, problem.remedy)
