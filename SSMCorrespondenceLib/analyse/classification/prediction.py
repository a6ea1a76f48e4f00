"""Classes for the subjects in files of corresponding points."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from ...errors import InputError, Problem
from ...io.cohorts.discovery import folder_inputs
from ...io.exchange.points import PointSet, find_disagreements
from ...io.exchange.sources import find_sources
from ...io.files import as_paths
from ...io.tables.memory import TableLike, as_table
from ...io.tables.variables import group_key, missing_cells
from ...model import Member
from ...preprocess.point_sets import read_each_point_set
from ...progress import Progress, silent
from ...shapes import Array, Subject
from .classifier import Classifier, Prediction, VisitColumns


class Predictions(dict[str, Prediction]):
    """By subject name. `skipped` names the subjects that could not be predicted, and says why."""

    def __init__(self, found: Mapping[str, Prediction], skipped: Iterable[Problem] = ()) -> None:
        super().__init__(found)
        self.skipped = tuple(skipped)


def predict(
    classifier: Classifier,
    inputs: str | PathLike[str] | Iterable[str | PathLike[str]],
    progress: Progress = silent,
    *,
    table: TableLike | None = None,
) -> Predictions:
    """Classify the subjects in a `points/` folder of `fit` or `build`, or any importable files.

    A subject that cannot be predicted is `skipped`. If none can, an `InputError` names them all.
    A classifier of several visits needs a `table` of each shape's patient and visit, and its
    predictions are by patient.
    """
    problems: list[Problem] = []
    subjects = _find(as_paths(inputs), problems)
    predictions = {}
    shapes = _read(subjects, classifier, problems, progress)
    if classifier.visits and shapes:
        shapes = _by_patient(shapes, classifier.visits, table, problems)
    for name, points in shapes.items():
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
        return list(find_sources(paths)[0])
    except InputError as error:
        problems += error.problems
        bad = {Path(each.subject) for each in error.problems}
    holders = {each.parent for each in bad if each.is_file()}.intersection(paths)
    files = [path for path in paths if path not in holders]
    files += [file for folder in sorted(holders) for file in folder_inputs(folder).roles]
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


def _by_patient(
    shapes: Mapping[str, Array],
    visits: VisitColumns,
    table: TableLike | None,
    problems: list[Problem],
) -> dict[str, Array]:
    """Each patient's (V, N, 3) points. Those who lack a visit are added to `problems`."""
    # Imported here because it needs scipy, which other predictions do not.
    from ..statistics.covariates import match_rows

    columns = f'"{visits.block}" and "{visits.column}"'
    if table is None:
        remedy = f"Give --table, with the columns subject, {columns}."
        raise InputError("The classifier", "It takes several shapes of each patient.", remedy)
    members = [Member(name, points) for name, points in shapes.items()]
    rows = match_rows(members, as_table(table, list(shapes)))[0]
    patients, cells = rows.column(visits.block), rows.column(visits.column)
    found: dict[str, tuple[str, dict[str, list[Array]]]] = {}
    for each, patient, gap, cell in zip(
        members, patients, missing_cells(patients), cells, strict=True
    ):
        if gap:
            problems.append(Problem(each.name, "It has no patient.", f"Fill in {columns}."))
            continue
        own = found.setdefault(group_key(patient), (patient, {}))[1]
        own.setdefault(group_key(cell), []).append(each.points)
    complete: dict[str, Array] = {}
    for patient, own in found.values():
        stack = [own.get(group_key(name), []) for name in visits.names]
        if odd := [name for name, e in zip(visits.names, stack, strict=True) if len(e) != 1]:
            cause = f"It does not have exactly one shape at {' or '.join(odd)}."
            problems.append(Problem(patient, cause, f"Check its files, and {columns}."))
        else:
            complete[patient] = np.concatenate(stack)
    return complete


def _named(problem: Problem, subject: Subject) -> Problem:
    """The problem under the subject's name, where it was reported for a file."""
    if problem.subject == subject.name:
        return problem
    file = Path(problem.subject) if Path(problem.subject) in subject.files else subject.files[0]
    culprit = "" if file == Path(problem.subject) else f", because of {problem.subject}"
    cause = f"Its file {file.name} cannot be used{culprit}. {problem.cause}"
    return Problem(subject.name, cause, problem.remedy)
