"""The text that defines a measurement, such as `head = sphere(H1..H6)`. It is never executed."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...errors import InputError
from ...io.files import PathLike, read_text

Definitions = PathLike | Iterable[PathLike] | Mapping[str, str]
"""Lines such as "neck = axis(N, head)", text files of such lines, or formulas by name."""

_TOKEN = re.compile(r'"[^"]*"|[(),]|[^(),"]+|"')
_NAME = re.compile(r"[^\W\d]\w*")
_EXAMPLE = "Write a line such as: width = length(left, right)"
_MOST_NESTED = 20


@dataclass(frozen=True)
class Formula:
    """A function with its `arguments`, or without any, the name of a mark or a measurement."""

    word: str
    arguments: tuple[Formula, ...] = ()

    def __str__(self) -> str:
        listed = ", ".join(map(str, self.arguments))
        return f"{self.word}({listed})" if listed else self.word


def read_definitions(given: Definitions) -> tuple[dict[str, Formula], list[Path]]:
    """The formulas by name, in order, and the files that they were read from.

    >>> print(read_definitions('Neck angle=angle( F-1 , "tip (L)",centre(A..C))')[0]["Neck_angle"])
    angle(F-1, tip (L), centre(A..C))
    """
    if isinstance(given, Mapping):
        given = [f"{name} = {formula}" for name, formula in given.items()]
    formulas: dict[str, Formula] = {}
    files = []
    for each in [given] if isinstance(given, str | os.PathLike) else given:
        if not (isinstance(each, str) and "=" in each):
            if "(" in str(each) and not Path(each).exists():
                raise InputError(each, "It has no name.", _EXAMPLE)
            files.append(Path(each).expanduser())
            each = read_text(files[-1])
        for line in filter(None, (e.strip() for e in each.splitlines())):
            if not line.startswith("#"):
                name, formula = _definition(line)
                if name.casefold() in map(str.casefold, formulas):
                    raise InputError(name, "It is defined twice.", "Give each its own name.")
                formulas[name] = formula
    return formulas, files


def heading(name: str) -> str:
    """A name as it heads a column, in a form that R accepts."""
    return re.sub(r"\W+", "_", name.strip())


def _definition(line: str) -> tuple[str, Formula]:
    name, equals, text = line.partition("=")
    if not (equals and _NAME.fullmatch(name := heading(name))):
        raise InputError(line, "It does not start with a name and an equals sign.", _EXAMPLE)
    tokens = [token for each in _TOKEN.findall(text) if (token := each.strip())][::-1]
    formula = _formula(tokens, line, _MOST_NESTED)
    if tokens:
        raise InputError(line, f"It goes on after {formula}.", _EXAMPLE)
    return name, formula


def _formula(tokens: list[str], line: str, depth: int) -> Formula:
    """Take one formula from the end of the reversed `tokens`."""
    if not tokens or tokens[-1] in '(),"' or not depth:
        raise InputError(line, "A name is missing, or a quotation mark is not closed.", _EXAMPLE)
    word = tokens.pop().strip('"')
    arguments: list[Formula] = []
    if tokens[-1:] == ["("]:
        while tokens and tokens[-1] == ("," if arguments else "("):
            tokens.pop()
            arguments.append(_formula(tokens, line, depth - 1))
        if not tokens or tokens.pop() != ")":
            raise InputError(line, "A bracket is not closed, or a comma is missing.", _EXAMPLE)
    return Formula(word, tuple(arguments))
