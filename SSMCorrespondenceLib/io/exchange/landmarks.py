"""Corresponding points as landmarks, for SlicerMorph and for the programs that read TPS."""

from collections.abc import Sequence
from pathlib import Path

from ..points.markups import Landmarks
from ..points.markups_writer import write_markups
from .exported import ExportedSubject


def write_slicermorph(folder: Path, subjects: Sequence[ExportedSubject]) -> None:
    """A `.mrk.json` for each subject, with its points' numbers hidden."""
    for each in subjects:
        numbers = tuple(str(number + 1) for number in range(len(each.same_side)))
        landmarks = Landmarks(each.same_side, numbers)
        write_markups(folder / f"{each.name}.mrk.json", landmarks, show_labels=False)


def write_tps(path: Path, subjects: Sequence[ExportedSubject]) -> None:
    """One record for each subject, of x y for plane data and otherwise of x y z."""
    flat = not any(each.local[:, 2].any() for each in subjects)
    keyword, row = ("LM", "%.9g %.9g\n") if flat else ("LM3", "%.9g %.9g %.9g\n")
    with path.open("w", encoding="utf-8", errors="replace", newline="\r\n") as stream:
        for each in subjects:
            points = each.same_side[:, : 3 - flat] + 0.0
            stream.write(f"{keyword}={len(points)}\n")
            stream.write(row * len(points) % tuple(points.ravel().tolist()))
            # geomorph reads the scale from the first line with "SCALE" in it, as a name may have.
            stream.write(f"SCALE=1\nID={each.name}\n")
