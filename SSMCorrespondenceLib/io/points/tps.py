"""TPS files, as tpsDig and geomorph write them."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path, PureWindowsPath

import numpy as np

from ...errors import InputError
from ...shapes import Array, Contour
from ...shapes.length_units import PIXELS, UNSTATED
from ..files import damaged, read_text
from ..formats import stem
from ..names import listing
from ..tables.numbers import is_missing, parse_coordinates, parse_numbers
from .point_lists import split_point, with_unplaced

# A point is missing if all its coordinates are one of these. The first is tpsDig's.
_MISSING = (-1, -999, -9999, 9999)


@dataclass(frozen=True)
class Specimen:
    """One record. Its `blocks` are its landmarks and then its curves, with NaN for missing points.

    `alias` is its ID if it is named after its IMAGE, and the other way round.
    """

    name: str
    alias: str
    blocks: tuple[Contour, ...]

    @property
    def outlines(self) -> tuple[Contour, ...]:
        """Its curves or else its landmarks in order, with the missing points left out."""
        return tuple(replace(e, vertices=e.vertices[~_gaps(e)]) for e in self._drawn)

    def missing(self, in_outlines: bool = False) -> str:
        """The numbers of its missing points, for a message; "" if it has none."""
        gaps = np.concatenate(list(map(_gaps, self._drawn if in_outlines else self.blocks)))
        return listing((1 + np.flatnonzero(gaps)).tolist())

    @property
    def _drawn(self) -> tuple[Contour, ...]:
        return self.blocks[1:] or self.blocks


@dataclass
class _Record:
    blocks: list[Contour] = field(default_factory=list)
    keywords: dict[str, str] = field(default_factory=dict)


def read_tps(path: Path) -> list[Specimen]:
    """Each specimen, times its SCALE. The file does not say what unit that is in."""
    records = _records(path)
    is_scaled = any("SCALE" in each.keywords for each in records)
    is_flat = not any(np.nan_to_num(e.vertices[:, 2]).any() for r in records for e in r.blocks)
    unit = PIXELS if is_flat and not is_scaled else UNSTATED
    specimens = []
    for record, (name, alias) in zip(records, _names(records, path), strict=True):
        text = record.keywords.get("SCALE", "" if is_scaled else "1")
        if not (scale := parse_numbers([text.replace(",", ".")], path, [name])[0]) > 0:
            cause = f"Specimen {name} has no usable SCALE."
            raise InputError(path, cause, "Give every specimen a positive SCALE, or none of them.")
        blocks = tuple(Contour(e.vertices * scale, e.closed, unit) for e in record.blocks)
        specimens.append(Specimen(name, alias, blocks))
    return specimens


def _names(records: list[_Record], path: Path) -> list[tuple[str, str]]:
    """Each record's name and alias. tpsDig only counts in ID, so IMAGE then tells who it is."""
    ids = [each.keywords.get("ID", "") for each in records]
    images = [_without_extension(each.keywords.get("IMAGE", "")) for each in records]
    is_count = all(re.fullmatch(r"0|[1-9]\d*", e) for e in ids) and min(map(int, ids)) <= len(ids)
    if is_count and all(images) and len(set(images)) >= len(set(ids)):
        return list(zip(images, ids, strict=True))
    if len(records) == 1:
        return [
            (stem(path), ids[0]) if is_count else (ids[0] or images[0] or stem(path), images[0])
        ]
    pairs = enumerate(zip(ids, images, strict=True), 1)
    return [(own or image or f"{stem(path)}_{number}", image) for number, (own, image) in pairs]


def _without_extension(image: str) -> str:
    return re.sub(r"\.[a-z]\w{1,3}$", "", PureWindowsPath(image).name, flags=re.I)


def _records(path: Path) -> list[_Record]:
    records: list[_Record] = []
    # Each keyword is followed by its value and by the lines up to the next keyword.
    before, *parts = re.split(r"^[^\S\n]*(\w+)[^\S\n]*=(.*)", read_text(path), flags=re.M)
    line = before.count("\n") + 1
    for keyword, value, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        keyword, value = keyword.upper(), value.strip()
        if keyword in ("LM", "LM3"):
            records.append(_Record())
        if records and keyword in ("LM", "LM3", "POINTS"):
            closed = True if "OUTLINES" in records[-1].keywords else None
            records[-1].blocks.append(Contour(_points(path, line, value, body), closed))
        elif records:
            if keyword == "CURVES":
                records[-1].keywords.pop("OUTLINES", None)
            records[-1].keywords[keyword] = value
        line += body.count("\n")
    if not records:
        raise damaged(path, "no line starts with LM=")
    return records


def _points(path: Path, line: int, count: str, body: str) -> Array:
    """(K, 3) the points below a keyword, with NaN for those that are missing."""
    numbered = enumerate(map(split_point, body.split("\n")), line)
    rows = {number: cells for number, cells in numbered if cells}
    if not count.isdecimal() or int(count) != len(rows):
        raise damaged(path, f"line {line} announces {count} points, but {len(rows)} follow")
    if (widths := set(map(len, rows.values()))) not in ({2}, {3}, set()):
        raise damaged(path, f"the points below line {line} are not all x y or all x y z")
    if not (given := {n: cells for n, cells in rows.items() if not all(map(is_missing, cells))}):
        return np.full((len(rows), 3), np.nan)
    points = parse_coordinates(list(given.values()), path, list(given))
    is_uniform = np.ptp(points[:, : widths.pop()], axis=1) == 0
    points[is_uniform & np.isin(points[:, 0], _MISSING)] = np.nan
    return with_unplaced(points, [number in given for number in rows])


def _gaps(block: Contour) -> Array:
    return np.isnan(block.vertices[:, 0])
