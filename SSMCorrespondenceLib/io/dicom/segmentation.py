"""DICOM SEG: a frame of pixels for each segment and plane, or for each plane of a label map.

highdicom decodes the frames. They are placed here, because its own volumes need even planes, and
hold every segment at the size of the whole scan.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError, require
from ...shapes import Array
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

_BACKGROUND = "125040"


def segments_of(dataset: Any) -> list[Segment]:
    """By their labels. Their descriptions and coded terms, with any side, are aliases."""
    padding = dataset.get("PixelPaddingValue", 0) if dataset.SegmentationType == "LABELMAP" else -1
    segments = []
    for each in dataset.SegmentSequence:
        aliases = [str(each.get("SegmentDescription") or "")]
        for code in (codes := each.get("SegmentedPropertyTypeCodeSequence", ())):
            term = str(code.get("CodeMeaning", ""))
            sides = code.get("SegmentedPropertyTypeModifierCodeSequence", ())
            sides = [str(side.get("CodeMeaning", "")) for side in sides]
            sided = [text for side in sides for text in (f"{term} {side}", f"{side} {term}")]
            aliases = [*sided, *aliases, term]
        number, name = int(each.SegmentNumber), str(each.get("SegmentLabel") or "")
        if number != padding and not any(code.get("CodeValue") == _BACKGROUND for code in codes):
            segments.append(Segment(0, number, name, tuple(filter(None, aliases))))
    return segments


def segmentation_stack(path: Path, dataset: Any, numbers: Sequence[int]) -> Stack:
    """The segments with these `numbers`."""
    frames = dataset.get("PerFrameFunctionalGroupsSequence") or ()
    shared = (dataset.get("SharedFunctionalGroupsSequence") or [{}])[0]

    def each_frame(macro: str) -> list[Any]:
        found = [own.get(macro) or shared.get(macro) for own in frames]
        if not found or not all(found):
            cause = "Its frames have no place in the patient, as in a slide or a radiograph."
            raise InputError(path, cause, "Export the segment as a PNG or TIFF mask.")
        return [each[0] for each in found]

    origins = np.array([e.ImagePositionPatient for e in each_frame("PlanePositionSequence")], float)
    measures = each_frame("PixelMeasuresSequence")
    axes = _pixel_axes(path, each_frame("PlaneOrientationSequence"), measures)
    frame, corners, planes, plane_of = _frame(origins, axes)
    stated = measures[0].get("SpacingBetweenSlices") or measures[0].get("SliceThickness")
    # Programs state the spacing wrongly, or not at all, so it counts only where planes are few.
    is_needed = bool(stated) and len(planes) <= tuning.NEIGHBOUR_GAPS
    step = min([*np.diff(planes), *[abs(float(stated or 0))] * is_needed], default=1.0)
    ratios = relative_gaps(planes, step)
    reach = slabs(planes, is_multiple(ratios) | (ratios > tuning.WIDEST_GAP), step)
    owners = None
    if dataset.SegmentationType != "LABELMAP":
        owners = [e.ReferencedSegmentNumber for e in each_frame("SegmentIdentificationSequence")]
    found: dict[int, dict[int, list[Patch]]] = {number: {} for number in numbers}
    for at, number, pixels in _masks(dataset, numbers, owners):
        if pixels.any():
            found[number].setdefault(plane_of[at], []).append(Patch.cropped(corners[at], pixels.T))
    sections = [
        [Section(_union(own[plane]), *reach[plane]) for plane in sorted(own)]
        for own in found.values()
    ]
    size = np.add(corners.max(0), [dataset.Columns, dataset.Rows])
    is_fractional = dataset.SegmentationType == "FRACTIONAL"
    notes = ("Its fractions were cut at one half.",) * is_fractional
    return Stack(sections, frame, size, notes)


def _pixel_axes(path: Path, orientations: Sequence[Any], measures: Sequence[Any]) -> Array:
    """(2, 3) the LPS mm of one step along a row, and of one down a column."""
    directions = np.array([each.ImageOrientationPatient for each in orientations], float)
    # DICOM states the spacing between rows first.
    sides = np.array([each.PixelSpacing for each in measures], float)[:, ::-1]
    axes = directions.reshape(-1, 2, 3) * sides[:, :, None]
    if np.ptp(axes, axis=0).max() > tuning.PARALLEL * sides.min():
        cause = "Its frames are not parallel, or have pixels of different sizes."
        raise InputError(path, cause, "Export the segments of one stack of slices.")
    return axes[0]


def _frame(origins: Array, axes: Array) -> tuple[Array, Array, Array, Array]:
    """Where frames with these (F, 3) origins lie.

    Returns the `Stack.frame`, each frame's (F, 2) first pixel, the (P,) heights of the planes, and
    each frame's (F,) plane.
    """
    normal = np.cross(*axes) / np.linalg.norm(np.cross(*axes))
    heights = (origins - origins[0]) @ normal
    tolerance = tuning.SAME_PLANE_PIXELS * np.linalg.norm(axes, axis=1).min()
    planes, plane_of = distinct_planes(heights, tolerance)
    shifts = (origins - origins[0]) @ np.linalg.pinv(axes)
    # Under a tilted gantry, each plane is shifted a little further than the one before.
    slope = np.zeros(2) if len(planes) == 1 else heights @ shifts / (heights @ heights)
    if np.abs(shifts - np.outer(heights, slope)).max() > 0.5:
        slope = np.zeros(2)
    corners = np.rint(shifts - np.outer(heights, slope)).astype(int)
    frame = np.eye(4)
    frame[:3] = np.transpose([*axes, normal + slope @ axes, origins[0] + corners.min(0) @ axes])
    return frame, corners - corners.min(0), planes, plane_of


def _masks(
    dataset: Any, numbers: Sequence[int], owners: Sequence[int] | None
) -> Iterator[tuple[int, int, Array]]:
    """A frame's index, a segment's number and its (rows, columns) pixels there."""
    highdicom = require("highdicom", "Reading DICOM segmentations")
    count = len(dataset.PerFrameFunctionalGroupsSequence)
    image = highdicom.Image.from_dataset(dataset, copy=False)
    is_fractional = dataset.SegmentationType == "FRACTIONAL"
    half = dataset.get("MaximumFractionalValue", 255) / 2 if is_fractional else 0.5
    for at in range(count):
        if owners is None:
            pixels = image.get_stored_frame(at, as_index=True)
            yield from ((at, number, pixels == number) for number in numbers)
        elif owners[at] in numbers:
            yield at, owners[at], image.get_stored_frame(at, as_index=True) >= half


def _union(patches: Sequence[Patch]) -> Patch:
    if len(patches) == 1:
        return patches[0]
    low, high = bounds(patches)
    return Patch(low, np.any([each.within(low, high) for each in patches], 0))
