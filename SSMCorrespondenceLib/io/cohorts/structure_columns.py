"""The columns of a table that list a subject's files, and the names that they give structures."""

import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from ...errors import InputError
from ..formats import stem
from ..tables.reader import Table

_NAMED = re.compile(r"file\s*:\s*(\S.*)", re.I)


def file_columns(table: Table) -> list[str]:
    """`file`, then `file2`, `file3` and so on, then those such as `file:tibia` in their order."""
    matches = (re.fullmatch(r"file[ _]?(\d+)", column, re.I) for column in table.columns)
    further = sorted((int(match[1]), match[0]) for match in matches if match)
    first = table.find("file")
    numbered = [first, *(column for _, column in further)] if first else []
    return [*numbered, *filter(_NAMED.fullmatch, table.columns)]


def structure_names(table: Table) -> tuple[str, ...]:
    """A name for each of several file columns: from its heading, or else from its paths."""
    columns = file_columns(table)
    if len(columns) < 2:
        return ()
    paths = [[cell for cell in table.column(column) if cell] for column in columns]
    headings = [match and match[1].strip() for match in map(_NAMED.fullmatch, columns)]
    guesses = names_in_paths(paths)
    if not (any(headings) or guesses):
        return ()
    guesses = guesses or tuple(f"structure {at + 1}" for at in range(len(columns)))
    names = tuple(heading or guess for heading, guess in zip(headings, guesses, strict=True))
    if len({name.casefold() for name in names}) < len(names):
        cause = f"Two of its file columns name the same structure: {', '.join(names)}."
        raise InputError(table.path, cause, "Give each its own name, as in file:tibia.")
    return names


def names_in_paths(columns: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """The words that all paths of a column share, and that tell it from the other columns.

    There are none unless every column gets a name of its own.

    >>> names_in_paths([["ct/hip/01.stl", "ct/hip/02.stl"], ["ct/01_femur.ply", "ct/2_femur.ply"]])
    ('hip', 'femur')
    """
    shared = []
    for paths in columns:
        words = [_words(path) for path in paths] or [[]]
        common = set(words[0]).intersection(*words)
        shared.append([word for word in dict.fromkeys(words[0]) if word in common])
    everywhere = set(shared[0]).intersection(*shared)
    names = tuple(" ".join(word for word in own if word not in everywhere) for own in shared)
    usable = all(re.search(r"[^\W\d]", name) for name in names)
    return names if usable and len({name.casefold() for name in names}) == len(names) else ()


def _words(path: str) -> list[str]:
    """The words of a file's name and of its two nearest folders. Further ones are not anatomy."""
    *folders, file = PurePosixPath(path.replace("\\", "/")).parts[-3:] or [""]
    return re.findall(r"[^\W_]+", " ".join([*folders, stem(Path(file))]))
