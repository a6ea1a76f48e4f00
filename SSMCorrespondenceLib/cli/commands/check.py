"""List every subject's problems, without building anything.

Reads and repairs each subject as `build` would. The exit status is 1 if any cannot be used.
"""

from argparse import ArgumentParser, Namespace

from ...errors import InputError
from ...wording import counted
from ..arguments import (
    add_inputs,
    add_landmarks_and_images,
    add_options,
    add_workers,
    options_from,
    workers_from,
)
from ..console import Console
from ..events import MessageEvent
from ..inputs import cohort_from


def add_arguments(parser: ArgumentParser) -> None:
    add_inputs(parser)
    add_landmarks_and_images(parser)
    add_options(parser)
    add_workers(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...pipeline.check import check

    options = options_from(arguments)
    cohort = cohort_from(arguments, options.labels, console)
    with workers_from(arguments, console.progress, cache=False) as workers:
        findings = check(cohort, options, workers)
    for name, notes in findings.notes.items():
        if notes:
            console.message(MessageEvent(" ".join(notes), name))
    for name, warnings in findings.warnings.items():
        if warnings:
            console.message(MessageEvent(" ".join(warnings), name, warning=True))
    console.message(f"{len(findings.notes):,} of {counted(len(cohort), 'subject')} can be used.")
    if findings.problems:
        raise InputError.of(findings.problems)
