"""DICOM RTSTRUCT: closed contours in LPS mm. The images that they were drawn on are not needed."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ...wording import counted
from ..files import damaged
from ..volumes.segments import Segment
from . import tuning
from .sections import (
    Patch,
    Section,
    Stack,
    bounds,
    distinct_planes,
    is_multiple,
    relative_gaps,
    slabs,
)

_CLOSED, _EXCLUSIVE = "CLOSED_PLANAR", "CLOSEDPLANAR_XOR"


class _Contour(NamedTuple):
    """(V, 3) `points`. If it is `exclusive`, its overlap with other contours is outside."""

    points: Array
    exclusive: bool


def regions_of(dataset: Any) -> list[Segment]:
    """Those that have closed contours. Points, lines and empty regions enclose nothing."""
    drawn = {number for number, items in _closed_items(dataset).items() if items}
    return [
        Segment(0, int(each.ROINumber), str(each.get("ROIName") or ""))
        for each in dataset.StructureSetROISequence
        if int(each.ROINumber) in drawn
    ]


def structure_stack(path: Path, dataset: Any, numbers: Sequence[int]) -> Stack:
    """The regions with these `numbers`, filled on a grid that is fine enough for the smallest."""
    items = _closed_items(dataset)
    regions = [[_contour(path, each) for each in items[number]] for number in numbers]
    axes, pixel = _axes(regions)
    every = np.vstack([each.points for own in regions for each in own]) @ axes.T
    pixel = max(pixel, np.ptp(every[:, :2], axis=0).max() / tuning.MOST_PIXELS)
    flatness = [np.ptp(each.points @ axes[2]) for own in regions for each in own]
    if max(flatness) > max(tuning.PARALLEL * np.ptp(every, axis=0).max(), tuning.SAME_PLANE_MM):
        cause = "Its contours do not lie in parallel planes."
        raise InputError(path, cause, "Convert the structure to a label map in 3D Slicer.")
    tolerance = max(flatness) + tuning.SAME_PLANE_MM
    # The planes of all regions show where the scan had slices.
    firsts = np.array([_points(each, 3)[0] for own in items.values() for each in own])
    slices = distinct_planes(firsts @ axes[2], tolerance)[0]
    sections, skipped = [], np.zeros(2, int)
    for own in regions:
        heights = np.array([each.points.mean(0) @ axes[2] for each in own])
        planes, plane_of = distinct_planes(heights, tolerance)
        reach, counts = _slabs(planes, slices, tolerance)
        skipped += counts
        patches = [
            _filled([own[at] for at in np.flatnonzero(plane_of == plane)], axes[:2] / pixel)
            for plane in range(len(planes))
        ]
        sections.append([Section(each, *reach[at]) for at, each in enumerate(patches) if each])
    frame = np.eye(4)
    frame[:3, :3] = axes.T * [pixel, pixel, 1]
    bridged, split = skipped.tolist()
    notes = (f"Bridged {counted(bridged, 'gap')} of twice the usual slice spacing.",) * (
        bridged > 0
    )
    doubt = f"Its contours skip {counted(split, 'single slice')}, which splits it."
    return Stack(sections, frame, None, notes, (doubt,) * (split > 0))


def _slabs(planes: Array, slices: Array, tolerance: float) -> tuple[Array, Array]:
    """A region's `slabs`, and how many doubled gaps were bridged and how many left empty.

    A doubled gap is empty only if the region has no contour on a slice that is known to be there.
    """
    step = float(np.median(np.diff(slices))) if len(slices) > 1 else 1.0
    ratios = relative_gaps(planes, step)
    inner = np.searchsorted(slices, [planes[:-1] + tolerance, planes[1:] - tolerance])
    skips = (inner[1] > inner[0]) & (ratios > 1.5)
    wide = ratios > tuning.WIDEST_GAP
    doubled = is_multiple(ratios) & ~wide
    counts = np.count_nonzero([doubled & ~skips, doubled & skips], axis=1)
    return slabs(planes, wide | skips, step), counts


def _closed_items(dataset: Any) -> dict[int, list[Any]]:
    items: dict[int, list[Any]] = {}
    for region in dataset.ROIContourSequence:
        items.setdefault(int(region.ReferencedROINumber), []).extend(
            each
            for each in region.get("ContourSequence", ())
            if each.ContourGeometricType in (_CLOSED, _EXCLUSIVE)
            and int(each.NumberOfContourPoints) > 2
        )
    return items


def _points(item: Any, most: int = -1) -> Array:
    """(V, 3) from the stored text, or from its first `most` numbers. pydicom's own are slow."""
    numbers = item.get_item("ContourData").value.rstrip(b"\0 ").split(b"\\", most)
    return np.array(numbers[:most] if most > 0 else numbers, float).reshape(-1, 3)


def _contour(path: Path, item: Any) -> _Contour:
    points = _points(item)
    if len(points) < int(item.NumberOfContourPoints) - 1 or not np.isfinite(points).all():
        raise damaged(path, "a contour lacks some of its points")
    return _Contour(points, item.ContourGeometricType == _EXCLUSIVE)


def _axes(regions: Sequence[Sequence[_Contour]]) -> tuple[Array, float]:
    """(3, 3) two directions within the planes and their normal, and a fitting pixel size in mm."""
    areas = [
        np.array([np.cross(each.points, np.roll(each.points, -1, 0)).sum(0) / 2 for each in own])
        for own in regions
    ]
    # Contours run either way round, which the principal axis of their area vectors ignores.
    every = np.vstack(areas)
    normal = np.linalg.eigh(every.T @ every)[1][:, -1]
    normal *= np.sign(normal[np.abs(normal).argmax()])
    nearest = np.eye(3)[int(abs(normal[0]) > 0.5)]
    across = nearest - (nearest @ normal) * normal
    across /= np.linalg.norm(across)
    width = np.sqrt(min(np.abs(own @ normal).max() for own in areas))
    pixel = min(width / tuning.PIXELS_ACROSS, tuning.LARGEST_PIXEL)
    return np.array([across, np.cross(normal, across), normal]), pixel


def _filled(contours: Sequence[_Contour], to_pixels: Array) -> Patch | None:
    """The pixels inside one plane's contours. One within another is a hole, or an island in one."""
    patches = [_inside(each.points @ to_pixels.T) for each in contours]
    low, high = bounds(patches)
    filled, seen = np.zeros(high - low, bool), set()
    for at in np.argsort([-each.pixels.sum() for each in patches], kind="stable"):
        corner, pixels = patches[at]
        there = filled[patches[at].box(low)]
        # Some programs store a contour twice.
        if (key := (*corner, pixels.tobytes())) not in seen:
            is_hole = np.sum(there & pixels) >= tuning.HOLE_SHARE * pixels.sum()
            there[pixels] = ~there[pixels] if contours[at].exclusive else not is_hole
        seen.add(key)
    return Patch.cropped(low, filled) if filled.any() else None


def _inside(polygon: Array) -> Patch:
    """The pixels whose centres a (V, 2) polygon encloses an odd number of times.

    The two sides of a keyhole's channel cancel, which leaves its hole empty.
    """
    low = np.floor(polygon.min(0)).astype(int)
    start, size = polygon - low, np.ceil(polygon.max(0)).astype(int) - low + 1
    ends = np.stack([start, np.roll(start, -1, 0)], 1)
    # Each edge runs upward, so that both sides of a channel round alike.
    start, end = np.where(ends[:, :1, 1:] > ends[:, 1:, 1:], ends[:, ::-1], ends).swapaxes(0, 1)
    first, last = np.ceil([start[:, 1], end[:, 1]]).astype(int)
    edge = np.repeat(np.arange(len(start)), last - first)
    row = np.arange(len(edge)) + (last - np.cumsum(last - first))[edge]
    run, rise = (end - start)[edge].T
    column = np.ceil(start[edge, 0] + (row - start[edge, 1]) * run / rise).astype(int)
    crossings = np.zeros(size, np.uint8)
    np.add.at(crossings, (column.clip(0, size[0] - 1), row), 1)
    return Patch(low, crossings.cumsum(0, dtype=np.uint8) % 2 == 1)
