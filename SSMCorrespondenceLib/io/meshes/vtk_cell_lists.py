"""The lists of cells in a legacy .vtk file. VTK trusts their counts, and crashes on wrong ones."""

import re
from pathlib import Path

import numpy as np

from ...shapes import Array
from ..files import damaged

_HEAD = re.compile(rb"[^\d\n]*(\d+).*\n.*\n\s*(ASCII|BINARY)", re.I)
_LIST = re.compile(
    rb"\n[ \t]*(CELLS|POLYGONS|TRIANGLE_STRIPS|LINES|VERTICES)"
    rb"\s+(\d{1,18})\s+(\d{1,18})[ \t\r]*\n?",
    re.I,
)
_NOT_A_COUNT = re.compile(rb"[^\d\s]|\Z")
# From this version on a file lists offsets, which are checked once VTK has read them.
_WITH_OFFSETS = 5


def check_cell_lists(path: Path) -> None:
    """Refuse a file in which the sizes of the cells do not add up to the length of their list."""
    content = path.read_bytes()
    if not (head := _HEAD.match(content)) or float(head[1]) >= _WITH_OFFSETS:
        return
    for found in _LIST.finditer(content, head.end()):
        start, length = found.end(), int(found[3])
        if head[2].upper() == b"BINARY":
            numbers = np.frombuffer(content, ">i4", min(length, (len(content) - start) // 4), start)
        else:
            end = next(_NOT_A_COUNT.finditer(content, start)).start()
            numbers = np.fromstring(content[start:end], np.int64, sep=" ")[:length]
        count = _cell_count(numbers) if len(numbers) == length else None
        # Only a grid's reader relies on the number of cells.
        if count is None or (found[1].upper() == b"CELLS" and count != int(found[2])):
            raise damaged(path, f"its {found[1].decode()} do not add up")


def _cell_count(numbers: Array) -> int | None:
    """The cells in a list that has each one's size before its vertices; None if it is broken."""
    if not len(numbers):
        return 0
    if numbers.min() < 0:
        return None
    step = int(numbers[0]) + 1
    if len(numbers) % step == 0 and (numbers[::step] == step - 1).all():
        return len(numbers) // step
    sizes, at, count = numbers.tolist(), 0, 0
    while at < len(sizes):
        at, count = at + sizes[at] + 1, count + 1
    return count if at == len(sizes) else None
