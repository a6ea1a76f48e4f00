"""From a command's INPUT arguments to its subjects."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..io.files import as_paths
from .console import Console
from .events import MessageEvent

if TYPE_CHECKING:
    from ..io.cohorts.listed import ListedCohort
    from ..shapes.record import PassedOver


def expand_wildcards(arguments: Namespace) -> None:
    """Do for every path that is read what a Unix shell would have done, and Windows's does not."""
    for name, value in vars(arguments).items():
        if isinstance(value, list) and value and all(isinstance(each, Path) for each in value):
            setattr(arguments, name, as_paths(value))
        elif isinstance(value, Path) and name != "out" and len(found := as_paths(value)) == 1:
            setattr(arguments, name, found[0])


def cohort_from(arguments: Namespace, labels: Sequence[str], console: Console) -> ListedCohort:
    """The subjects, with any landmarks and scans. What is passed over is told at once."""
    from ..io.cohorts.reader import read_cohort

    further = {name: getattr(arguments, name, None) for name in ("landmarks", "images")}
    cohort = read_cohort(arguments.inputs, labels=labels, **further)
    print_passed_over(console, cohort.passed_over)
    return cohort


def print_passed_over(console: Console, passed_over: Iterable[PassedOver]) -> None:
    from ..io.cohorts.listed import passed_over_sentences

    for sentence in passed_over_sentences(passed_over):
        console.message(MessageEvent(sentence))
