"""Tables that a program holds: dicts, lists of dicts and data frames, as well as files."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ...errors import InputError
from .reader import Table, check_distinct_columns, read_table

IN_MEMORY = Path("The table")
"""Stands for the path of a table that has no file. Its cells name files from the working folder."""

_FORMS = 'Give a CSV file, a data frame, or a dict such as {"subject": [...], "age": [...]}.'


class DataFrame(Protocol):
    """What is used of a pandas or Polars data frame, so that neither is ever imported."""

    @property
    def columns(self) -> Any: ...

    def __getitem__(self, column: Any, /) -> Any: ...


TableLike = str | PathLike[str] | Table | DataFrame | Mapping[Any, Any] | list[Mapping[str, Any]]


def as_table(source: TableLike, subjects: Collection[str] = ()) -> Table:
    """A file's table, or one in memory with its values as text.

    That may be a data frame, a list of rows, a dict of columns, or a dict of dicts that is keyed
    by subject and then by column. It may be keyed the other way round if the `subjects` show that.
    A data frame's index names the subjects, unless a column does.

    >>> table = as_table({"a": {"age": 61.0}, "b": {"age": float("nan"), "sex": "F"}})
    >>> table.columns, table.rows
    (('subject', 'age', 'sex'), (('a', '61', ''), ('b', '', 'F')))
    """
    if isinstance(source, Table):
        return source
    if isinstance(source, str | PathLike):
        return read_table(source)
    columns = [
        (cell_text(name), _cells(name, values)) for name, values in _columns(source, subjects)
    ]
    names = tuple(name for name, _ in columns)
    check_distinct_columns(names, IN_MEMORY)
    if len({len(cells) for _, cells in columns}) > 1:
        counts = ", ".join(f"{name} has {len(cells)}" for name, cells in columns)
        cause = f"Its columns differ in length: {counts}."
        raise InputError(IN_MEMORY, cause, "Give each a value for every subject.")
    if not (rows := tuple(zip(*(cells for _, cells in columns), strict=True))):
        raise InputError(IN_MEMORY, "It has no rows.", _FORMS)
    return Table(IN_MEMORY, names, rows, tuple(range(1, len(rows) + 1)))


def is_table(value: object) -> bool:
    """Whether a value is a dict or a data frame."""
    return isinstance(value, Mapping) or hasattr(value, "columns")


def _columns(source: Any, subjects: Collection[str]) -> list[tuple[Any, Any]]:
    if isinstance(source, list | tuple) and all(isinstance(row, Mapping) for row in source):
        names = dict.fromkeys(name for row in source for name in row)
        return [(name, [row.get(name) for row in source]) for name in names]
    if hasattr(source, "to_frame"):
        source = source.to_frame()  # One column of a data frame.
    if not is_table(source):
        raise InputError("table", f"It is of type {type(source).__name__}.", _FORMS)
    if not isinstance(source, Mapping):
        check_distinct_columns([cell_text(name) for name in source.columns], IN_MEMORY)
        columns = [(name, source[name]) for name in source.columns]
        return _index_column(source, [name for name, _ in columns]) + columns
    if not all(isinstance(each, Mapping) for each in source.values()):
        return list(source.items())
    inner = dict.fromkeys(key for each in source.values() for key in each)
    if _has_key(source) or any(cell_text(key) in subjects for key in inner):
        columns = [(name, [each.get(key) for key in inner]) for name, each in source.items()]
        return columns if _has_key(source) else [("subject", inner), *columns]
    return _columns([{"subject": name, **row} for name, row in source.items()], subjects)


def _has_key(names: Iterable[Any]) -> bool:
    return any(cell_text(name).casefold() in ("subject", "file") for name in names)


def _index_column(frame: Any, names: list[Any]) -> list[tuple[Any, Any]]:
    """The index as a column, unless it only counts the rows, which are never matched by order."""
    index = getattr(frame, "index", None)
    if not isinstance(index, Iterable):
        return []
    name, labels = getattr(index, "name", None), list(index)
    if _has_key([name]) and name not in names:
        return [(name, labels)]
    named = name is not None or all(isinstance(each, str) for each in labels)
    return [("subject", labels)] if named and not _has_key(names) else []


def _cells(name: object, values: object) -> list[str]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise InputError(IN_MEMORY, f'"{name}" holds one value, not a column of them.', _FORMS)
    return [cell_text(each) for each in values]


def cell_text(value: object) -> str:
    """A value as a file would hold it. Whole floats lose the ".0" that a missing cell gave them."""
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    text = "" if value is None else str(value).strip()
    return "" if text in ("<NA>", "NaT") else text
