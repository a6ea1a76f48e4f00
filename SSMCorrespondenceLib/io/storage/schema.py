"""Rules for the JSON values and the arrays of a stored file.

A rule takes a value and its place in the file, and returns the value as the program may use it.

>>> rule = entries({"name": text}, {"sizes": list_of(whole(1))})
>>> rule({"name": "a", "sizes": [3], "added later": 0}, "part")
{'name': 'a', 'sizes': [3]}
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...shapes import Array, Cells

Rule = Callable[[Any, str], Any]

LARGEST = 1e30
"""No stored number comes near this in any unit, and sums of its powers do not overflow."""


class SchemaError(Exception):
    """A clause that says what is wrong, and where in the file."""


class MissingError(SchemaError):
    """Its message names what the file lacks."""


@contextmanager
def checking(path: Path, what: str, remedy: str) -> Iterator[None]:
    """Report a broken rule as a plain message about this file, which holds `what` ("model")."""
    try:
        yield
    except MissingError as error:
        raise InputError(path, f"The {what} is incomplete: it lacks {error}.", remedy) from error
    except SchemaError as error:
        raise InputError(path, f"The {what} is damaged: {error}.", remedy) from error


def ensure(holds: object, clause: str) -> None:
    if not holds:
        raise SchemaError(clause)


def text(value: Any, place: str) -> str:
    ensure(isinstance(value, str), f"{place} is not text")
    return value


def flag(value: Any, place: str) -> bool:
    ensure(value in (True, False), f"{place} is not true or false")
    return bool(value)


def number(low: float = -LARGEST, high: float = LARGEST, *, finite: bool = True) -> Rule:
    """Unless `finite`, NaN and infinity pass too."""

    def rule(value: Any, place: str) -> float:
        ensure(isinstance(value, int | float), f"{place} is not a number")
        if finite or isinstance(value, int) or math.isfinite(value):
            ensure(low <= value <= high, f"{place} is out of range")
        return value

    return rule


def whole(low: int = 0, high: int = 2**31) -> Rule:
    def rule(value: Any, place: str) -> int:
        ensure(number(low, high)(value, place) % 1 == 0, f"{place} is not a whole number")
        return int(value)

    return rule


def one_of(*choices: object) -> Rule:
    def rule(value: Any, place: str) -> Any:
        ensure(value in choices, f"{place} is not one of {', '.join(map(str, choices))}")
        return value

    return rule


def or_null(rule: Rule) -> Rule:
    return lambda value, place: None if value is None else rule(value, place)


def list_of(item: Rule) -> Rule:
    def rule(value: Any, place: str) -> list[Any]:
        ensure(isinstance(value, list), f"{place} is not a list")
        return [item(each, f"{place}[{index}]") for index, each in enumerate(value)]

    return rule


def mapping(value: Any, place: str) -> dict[str, Any]:
    """Named values of any kind."""
    ensure(isinstance(value, dict), f"{place} is not a set of named values")
    return value


def mapping_of(item: Rule) -> Rule:
    return lambda value, place: {
        key: item(each, f"{place}.{key}") for key, each in mapping(value, place).items()
    }


def entries(
    required: Mapping[str, Rule], optional: Mapping[str, Rule] | None = None, *, keep: bool = False
) -> Rule:
    """A rule for a JSON object. Unknown keys are dropped or, with `keep`, returned unchanged."""
    rules = {**required, **(optional or {})}

    def rule(value: Any, place: str) -> dict[str, Any]:
        found, prefix = mapping(value, place), f"{place}." if place else ""
        for key in required:
            if key not in found:
                raise MissingError(prefix + key)
        return {
            key: rules[key](each, prefix + key) if key in rules else each
            for key, each in found.items()
            if keep or key in rules
        }

    return rule


class Arrays:
    """A file's arrays, checked as they are taken.

    Each dimension of an expected shape is a number or a name. A name takes its entry in `sizes`
    from the first array that has it, and later arrays must agree.
    """

    def __init__(self, arrays: Mapping[str, Array], prefix: str = "", **sizes: int) -> None:
        self._arrays, self._prefix, self.sizes = arrays, prefix, sizes

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._arrays

    def under(self, prefix: str, **sizes: int) -> Arrays:
        """Those whose names start with `prefix`, with sizes of their own."""
        return Arrays(self._arrays, self._prefix + prefix, **sizes)

    def numbers(
        self, name: str, *shape: int | str, low: float = -LARGEST, high: float = LARGEST
    ) -> Array:
        """Finite floating-point numbers."""
        array, place = self._shaped(name, shape)
        floats = array.dtype in (np.float32, np.float64)
        ensure(floats, f"{place} does not hold floating-point numbers")
        # Extremes are NaN if any number is, and cost no copy.
        least, most = (float(array.min()), float(array.max())) if array.size else (low, high)
        ensure(math.isfinite(least + most), f"{place} holds numbers that are not finite")
        ensure(low <= least and most <= high, f"{place} holds numbers that are out of range")
        return array

    def indices(self, name: str, *shape: int | str, below: int) -> Array:
        """Whole numbers from 0."""
        array, place = self._shaped(name, shape)
        ensure(array.dtype.kind in "iu", f"{place} does not hold whole numbers")
        within = not array.size or (array.min() >= 0 and array.max() < below)
        ensure(within, f"{place} holds numbers outside 0 to {below - 1:,}")
        return array

    def shapes(self, name: str, *counts: int | str) -> Array:
        """(*counts, N, 3) points. A shape whose points all coincide is refused."""
        array = self.numbers(name, *counts, "N", 3)
        spread = self.sizes["N"] > 1 and (np.ptp(array, axis=-2).max(-1) > 1 / LARGEST).all()
        ensure(spread, f"the array {self._prefix}{name} holds a shape whose points all coincide")
        return array

    def cells(self) -> Cells:
        """The `triangles` and `lines` that join N points."""
        triangles = self.indices("triangles", "T", 3, below=self.sizes["N"])
        lines = self.indices("lines", "E", 2, below=self.sizes["N"])
        # An imported mesh may have some cells without area, but not only those.
        for name, cells in (("triangles", triangles), ("lines", lines)):
            ensure(not len(cells) or has_distinct_corners(cells).any(), f"its {name} join nothing")
        return Cells(triangles, lines)

    def _shaped(self, name: str, shape: tuple[int | str, ...]) -> tuple[Array, str]:
        place = f"the array {self._prefix}{name}"
        if name not in self:
            raise MissingError(place)
        array = self._arrays[self._prefix + name]
        if array.ndim == len(shape):
            for side, size in zip(shape, array.shape, strict=True):
                if isinstance(side, str):
                    self.sizes.setdefault(side, size)
        expected = tuple(self.sizes.get(e, e) if isinstance(e, str) else e for e in shape)
        found, wanted = (" × ".join(map(str, e)) or "one number" for e in (array.shape, expected))
        ensure(array.shape == expected, f"{place} is {found}, but should be {wanted}")
        return array, place


def has_distinct_corners(cells: Array) -> Array:
    """(T,) whether each of (T, 3) triangles or (T, 2) lines has no repeated corner."""
    return (cells != np.roll(cells, 1, 1)).all(1)
