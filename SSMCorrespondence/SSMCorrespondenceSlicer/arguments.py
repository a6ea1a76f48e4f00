"""Turns keywords, paths and single nodes into the arguments that `Logic.start` takes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from SSMCorrespondenceLib.frontend import safe_name

from .cohortexport import exportMark
from .hints import Node
from .inputs import absolute, isPath
from .scene import files

_FLAGS = {
    "labels": "label",
    "groups": "group",
    "visits": "visit",
    "arrays": "array",
    "source": "from",
}


def flagOf(keyword: str) -> str:
    return "--" + _FLAGS.get(keyword, keyword).replace("_", "-")


def flagArguments(flags: Mapping[str, Any]) -> list[str]:
    """Keywords as flags: `adjust=["age", "sex"]` gives --adjust=age and --adjust=sex."""
    argv = []
    for name, value in flags.items():
        flag = flagOf(name)
        for each in value if isinstance(value, list | tuple) else [value]:
            if each is not None and each is not False:
                argv.append(flag if each is True else f"{flag}={each}")
    return argv


def fileArgument(source: Any, name: str | None = None) -> object:
    """For a path, the path. For a node, a function that writes it to a file named after it."""
    if isPath(source):
        return absolute(source)
    write = files.exportTable if source.IsA("vtkMRMLTableNode") else files.exportNode
    return partial(_export, write, source, name or safe_name(source.GetName()))


def _export(write: Callable[[Node, Path], Path], node: Node, name: str, folder: Path) -> Path:
    return write(node, folder / name)


def markArguments(structures: Sequence[str], marks: Mapping[str, Any]) -> list[object]:
    """Each flag with each of its `marks`: one or several structure names, paths or nodes."""
    names = {each.casefold() for name in structures for each in (name, name.removeprefix("label "))}
    argv: list[object] = []
    for flag, own in marks.items():
        for each in own if isinstance(own, list | tuple) else [own]:
            if isinstance(each, str) and each.casefold() in names:
                argv.append(f"{flag}={each}")
            else:
                argv += [flag, absolute(each) if isPath(each) else partial(exportMark, each)]
    return argv


def tableArguments(table: Any) -> list[object]:
    return [] if table is None else ["--table", fileArgument(table)]
