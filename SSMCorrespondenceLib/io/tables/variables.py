"""A table's column as a variable: groups, or numbers on a scale."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...shapes import Array
from ..names import natural_order
from .numbers import is_missing, is_number, parse_numbers

# Whole numbers with so few values are codes, such as 1, 2 and 3 for three treatments.
_MOST_CODES = 6
_CODED_NAME = re.compile(r"(group|site|cent(er|re)|scanner|batch|class)([\W_]*(id|code|no))?", re.I)
_REFERENCE = re.compile(r"controls?|ctrl|healthy|normal|hc|cn|nc|placebo|wt|none|-|pre|before")


@dataclass(frozen=True, eq=False)
class Variable:
    """(S,) `values`: numbers or, where there are `groups`, each subject's place among those."""

    name: str
    values: Array
    groups: tuple[str, ...] = ()

    @property
    def columns(self) -> Array:
        """(S, K) its columns in a design matrix: the numbers, or 0/1 for each later group."""
        if not self.groups:
            return self.values[:, None]
        return np.eye(len(self.groups))[self.values, 1:]


def missing_cells(cells: Sequence[str]) -> list[bool]:
    """Which cells hold nothing. Among words, "none" is a group, and so is "-" beside "+"."""
    has_words = any(not is_missing(cell) and not is_number(cell) for cell in cells)
    groups = {"none", *["-"] * ("+" in cells)} if has_words else set()
    return [is_missing(cell) and cell.strip().casefold() not in groups for cell in cells]


def group_key(cell: str) -> str:
    """A key that is equal for different spellings of one group.

    >>> group_key(" Mild  AD") == group_key("mild ad"), group_key("1.0"), group_key("007")
    (True, '1', '007')
    """
    text = " ".join(unicodedata.normalize("NFKC", cell).casefold().split())
    return whole[1] if (whole := re.fullmatch(r"([0-9]+)(?:[.,]0)?", text)) else text


def holds_groups(name: str, cells: Sequence[str]) -> bool:
    """Whether a column's cells name groups. A numeric column with a few typos is still numeric."""
    keys = set(map(group_key, cells))
    if len(keys) <= 2 or _CODED_NAME.fullmatch(name):
        return True
    if 2 * sum(map(is_number, cells)) <= len(cells):
        return True
    codes = all(key.lstrip("-").isdecimal() or not is_number(key) for key in keys)
    return codes and len(keys) <= min(_MOST_CODES, len(cells) / 3)


def as_groups(name: str, cells: Sequence[str], order: Sequence[str] = ()) -> Variable:
    """Groups in the given `order`, or else by name with any evident reference group first."""
    keys = list(map(group_key, cells))
    spellings = dict(sorted(zip(keys, cells, strict=True), reverse=True))
    ranked = list(dict.fromkeys(map(group_key, order))) or sorted(
        spellings, key=lambda key: (not _REFERENCE.fullmatch(key), natural_order(key))
    )
    place = {key: index for index, key in enumerate(ranked)}
    return Variable(
        name, np.array([place[key] for key in keys]), tuple(map(spellings.__getitem__, ranked))
    )


def as_numbers(name: str, cells: Sequence[str], subjects: Sequence[str]) -> Variable:
    return Variable(name, parse_numbers(cells, f'Column "{name}"', subjects))
