"""Flags that several commands share, and the values that they stand for."""

from __future__ import annotations

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Collection, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..options import Options
from ..progress import Progress

if TYPE_CHECKING:
    from argparse import _ActionsContainer

    from ..runtime.workers import Workers


def add_inputs(parser: ArgumentParser) -> None:
    """INPUT..., as `arguments.inputs`."""
    about = (
        "Label volumes, meshes or outlines, folders of them, or a CSV table that lists them in a "
        "column named file."
    )
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT", help=about)


def add_landmarks_and_images(parser: ArgumentParser) -> None:
    """--landmarks and --images, for `read_cohort`."""
    about = (
        "A folder of landmark files named after the subjects. The landmarks guide the alignment "
        "and the correspondence."
    )
    parser.add_argument("--landmarks", type=Path, metavar="FOLDER", help=about)
    about = (
        "A folder of scans named after the subjects. A model that is built with scans also learns "
        "their appearance, and can then segment new scans."
    )
    parser.add_argument("--images", type=Path, metavar="FOLDER", help=about)


def add_model(parser: ArgumentParser) -> None:
    """MODEL, as `arguments.model`."""
    about = "A .ssm file, or the result folder that holds model.ssm."
    parser.add_argument("model", type=Path, metavar="MODEL", help=about)


def add_table(parser: _ActionsContainer) -> None:
    """--table, as `arguments.table`."""
    about = (
        "A CSV table of variables, with a column named subject or file. They are added to the "
        "covariates that were saved with the model, and to its measures, such as volume_mm3."
    )
    parser.add_argument("--table", type=Path, metavar="CSV", help=about)


def add_shapes(parser: ArgumentParser, use: str = "Marks are placed on these.") -> None:
    """--shapes, as `arguments.shapes`."""
    about = (
        "A folder that holds the subjects' own meshes or label volumes, if they are no longer "
        f"found. {use} Repeat the flag for each folder or file."
    )
    parser.add_argument(
        "--shapes", action="append", default=[], type=Path, metavar="PATH", help=about
    )


def add_output(parser: ArgumentParser, *, report: bool = True) -> None:
    """--out, --overwrite and --no-report, as `arguments.out`, `.overwrite` and `.report`."""
    group = parser.add_argument_group("result")
    about = "The folder to write. It must be new or empty, unless you add --overwrite."
    group.add_argument("--out", required=True, type=Path, metavar="DIR", help=about)
    about = "Replace the earlier result in DIR. Inputs and your own files there are kept."
    group.add_argument("--overwrite", action="store_true", help=about)
    if report:
        about = "Do not write report.html."
        group.add_argument("--no-report", dest="report", action="store_false", help=about)


def add_workers(parser: ArgumentParser) -> None:
    """--jobs and --scheduler, for `workers_from`."""
    group = parser.add_argument_group("parallel work (these never change the result)")
    about = "The number of worker processes on this computer. Default: one for each core."
    group.add_argument("--jobs", type=positive, metavar="N", help=about)
    about = (
        "Run the work for each subject on the cluster of this Dask scheduler. The subjects' data "
        "are sent there."
    )
    group.add_argument("--scheduler", metavar="ADDRESS", help=about)


def workers_from(arguments: Namespace, progress: Progress, *, cache: bool = True) -> Workers:
    """Workers for a `with` block. They cache in the --out folder, so a stopped run can resume."""
    from ..runtime.workers import Workers

    folder = arguments.out / ".cache" if cache else None
    return Workers(arguments.jobs, progress, folder, arguments.scheduler, isolated=True)


def add_options(parser: ArgumentParser, without: Collection[str] = ()) -> None:
    """A flag for each field of `Options`, except those named, for `options_from`."""
    group = parser.add_argument_group("model")
    for option in fields(Options):
        if option.name in without:
            continue
        about, default = option.metadata["about"].replace("%", "%%"), option.default
        how: dict[str, Any]
        if isinstance(default, bool):
            how = {"action": BooleanOptionalAction if default else "store_true"}
        elif isinstance(default, tuple):
            how = {"action": "append", "metavar": _flag(option)[2:].upper()}
        else:
            kind = option.metadata.get("kind", str if default is None else type(default))
            how = {"type": kind, "choices": option.metadata.get("choices")}
            how["metavar"] = {int: "N", float: "X"}.get(kind)
            about += "" if default is None else f" Default: {default}."
        group.add_argument(_flag(option), dest=option.name, default=None, help=about, **how)


def options_from(arguments: Namespace) -> Options:
    given = {option.name: getattr(arguments, option.name, None) for option in fields(Options)}
    return Options(**{name: value for name, value in given.items() if value is not None})


def option_arguments(options: Options) -> list[str]:
    """The flags that give these options.

    >>> option_arguments(Options(labels=[1, "left kidney"], points=512, skip_bad=True))
    ['--label=1', '--label=left kidney', '--points=512', '--skip-bad']
    """
    words = []
    for option in fields(Options):
        flag, value = _flag(option), getattr(options, option.name)
        if value == option.default:
            continue
        if isinstance(value, bool):
            words.append(flag if value else f"--no-{flag[2:]}")
        else:
            # Joined by "=", a value that starts with a dash is not taken for a flag.
            several = value if isinstance(value, tuple) else [value]
            words += [f"{flag}={each}" for each in several]
    return words


def replace_flags(message: str, names: Mapping[str, str]) -> str:
    """A message for a user who sets options by other `names`, such as those of a panel's controls.

    >>> replace_flags("Use --group, or --groups.", {"--group": "Only groups"})
    'Use Only groups, or --groups.'
    """
    return re.sub(r"(?<= )--[a-z-]+", lambda flag: names.get(flag[0], flag[0]), message)


def positive(text: str) -> int:
    """The argparse type of a count."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _flag(option: Field[Any]) -> str:
    return "--" + option.metadata.get("flag", option.name).replace("_", "-")
