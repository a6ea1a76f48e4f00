"""Masks from label volumes and segmentations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array, Mask
from ...shapes.length_units import MILLIMETRES
from ...shapes.structures import RemarkedMask
from ..files import damaged
from ..names import listing
from .label_boxes import Box, find_label_boxes, whole_numbers
from .pictures import background_value, is_picture
from .reader import read_image
from .segments import Segment, Selection, by_name, slicer_segments
from .specks import without_remote_specks
from .volume import Image, matrix_in_lps


def read_masks(
    path: Path,
    labels: Sequence[str | int],
    separate: bool,
    names: Mapping[str, tuple[int, ...]] | None = None,
    spacing: str = "",
) -> tuple[Mask, ...]:
    """The union of `labels`, or each on its own; without any, all that the file holds.

    `names` are as in `Selection`, and `spacing` is the voxel size of a picture that states none.
    """
    wanted = Selection(list(map(str, labels)), separate, names or {})
    image = read_image(path, spacing, wanted)
    boxes = [find_label_boxes(layer.voxels, path) for layer in image.layers]
    segments = named_segments(path, image, boxes)
    if not segments and len(boxes) > 1:
        cause = f"It holds {len(boxes)} values per voxel, and names no segments."
        raise InputError(path, cause, "Save it as a label volume or a Slicer .seg.nrrd.")
    background = round(background_value(image.voxels[..., 0])) if is_picture(path) else 0
    values = sorted({*boxes[0], *image.names})
    known = segments or [Segment(0, value, image.names.get(value, "")) for value in values]
    places = {
        each: boxes[each.layer][each.value] for each in known if each.value in boxes[each.layer]
    }
    present = [each for each in places if each.value != background]
    if not present:
        cause = "It has no labelled voxels: all are background."
        raise InputError(path, cause, "Segment the structure, or leave this subject out.")
    if not labels and not segments and background not in boxes[0]:
        cause = f"No voxel is 0, so it has no background. It holds {listing(present)}."
        raise InputError(path, cause, "Say which label is the structure.")
    # The background is chosen only by its own value.
    groups = wanted.groups(path, known, [*places] if str(background) in wanted.labels else present)
    if not separate:
        groups = [[label for group in groups for label in group]]
    masks = [_mask(image, {label: places[label] for label in group}) for group in groups]
    if separate and not labels:
        titles = [each.name.casefold() if segments else str(each.value) for each in present]
        masks = [replace(mask, label=name) for mask, name in zip(masks, titles, strict=True)]
    if not (image.notes or image.warnings) and image.unit == MILLIMETRES:
        return tuple(masks)
    first, *others = (RemarkedMask(**vars(each), unit=image.unit) for each in masks)
    return replace(first, notes=image.notes, warnings=image.warnings), *others


def named_segments(path: Path, image: Image, boxes: Sequence[Mapping[int, Box]]) -> list[Segment]:
    """A segmentation's segments in order of name, each with a layer and value that exist."""
    segments = list(image.segments) or slicer_segments(path, image.header)
    for number, each in enumerate(segments):
        if not 0 <= each.layer < len(boxes):
            raise damaged(path, f"segment {number} has no valid layer and value")
        if not each.value:
            segments[number] = each._replace(value=max(1, *boxes[each.layer]))
    return by_name(segments)


def _mask(image: Image, labels: Mapping[Segment, Box]) -> Mask:
    layers, boxes = image.layers, np.array(list(labels.values()))
    low, high = boxes[:, 0].min(0), boxes[:, 1].max(0)
    inside = np.zeros((high - low)[::-1], bool).T
    for layer in {label.layer for label in labels}:
        values = [label.value for label in labels if label.layer == layer]
        block = layers[layer].voxels[tuple(map(slice, low, high))]
        for k in range(block.shape[2]):
            # Slices that are never written to take no memory.
            if block[:, :, k].any() or 0 in values:
                inside[:, :, k] |= np.isin(whole_numbers(block[:, :, k].T), values).T
    corner, inside, specks = without_remote_specks(inside)
    low, high = low + corner, low + corner + inside.shape
    to_physical = layers[0].to_physical.copy()
    to_physical[:, 3] = to_physical @ [*low, 1]
    size = np.array(layers[0].voxels.shape)
    sides = np.column_stack([low == 0, high == size]) & (size > 1)[:, None]
    if sides.any():
        sides &= _sides_on_scan_border(inside, to_physical, image.header)
    spacing = np.linalg.norm(to_physical[:3, :3], axis=0)
    areas = [
        np.count_nonzero(inside.take(-end, axis)) * spacing.prod() / spacing[axis]
        for axis, end in np.argwhere(sides)
    ]
    cut_area = float(max(areas, default=0))
    return Mask(inside, to_physical, bool(sides.any()), cut_area=cut_area, specks=specks)


def _sides_on_scan_border(inside: Array, to_physical: Array, header: Mapping[str, str]) -> Array:
    """(3, 2) whether the low and high side of a mask's box lie on the edge of the original scan.

    Slicer may crop a segmentation to its segments, but then records the grid of the scan.
    """
    parameters = header.get("Segmentation_ConversionParameters", "")
    found = re.search(r"Reference image geometry\|((?:-?\d+\.?\d*(?:e[-+]?\d+)?;){22})", parameters)
    if not found:
        return np.ones((3, 2), bool)
    numbers = np.array(found[1].split(";")[:22], dtype=float)
    scan_to_lps = matrix_in_lps(numbers[:16].reshape(4, 4))
    first, last = numbers[16:].reshape(3, 2).T
    corners = np.array(list(product(*((0, side - 1) for side in inside.shape), [1])))
    to_scan = np.linalg.pinv(scan_to_lps) @ to_physical
    indices = (corners @ to_scan.T)[:, :3]
    reached = np.array([(indices < first + 0.5).any(0), (indices > last - 0.5).any(0)])
    sides = np.zeros((3, 2), bool)
    for end, scan_axis in np.argwhere(reached & (last > first)):
        axis = np.abs(to_scan[scan_axis, :3]).argmax()
        sides[axis, end if to_scan[scan_axis, axis] > 0 else 1 - end] = True
    return sides
