"""Masks from label volumes and Slicer segmentations."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count, product, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array, Mask
from ..files import damaged
from ..formats import PICTURES, extension
from ..names import listing, natural_order
from . import Volume, matrix_in_lps, read_layers
from .label_boxes import Box, find_label_boxes, whole_numbers
from .pictures import background_value
from .specks import without_remote_specks


class _Label(NamedTuple):
    """One value in one layer. `name` is a segment's, and `box` is None for an empty segment."""

    layer: int
    value: int
    name: str
    box: Box | None

    def __str__(self) -> str:
        return f'"{self.name}" ({self.value})' if self.name else str(self.value)


def read_masks(
    path: Path,
    labels: Sequence[str | int],
    separate: bool,
    names: Mapping[str, tuple[int, ...]] | None = None,
) -> tuple[Mask, ...]:
    """The union of `labels`, or each on its own; without any, all that the file holds.

    `names` has the values of labels that are named outside the file, and none for a label that is
    the name of the file itself. The file's own names come first.
    """
    layers, header = read_layers(path)
    boxes = [find_label_boxes(layer.voxels, path) for layer in layers]
    known = named_segments(path, header, boxes)
    if not known and len(layers) > 1:
        cause = f"It holds {len(layers)} values per voxel, and names no segments."
        raise InputError(path, cause, "Save it as a label volume or a Slicer .seg.nrrd.")
    is_picture = extension(path) in PICTURES and layers[0].voxels.shape[2] == 1
    background = round(background_value(layers[0].voxels)) if is_picture else 0
    known = known or [_Label(0, value, "", box) for value, box in boxes[0].items()]
    present = [label for label in known if label.box and label.value != background]
    if not present:
        cause = "It has no labelled voxels: all are background."
        raise InputError(path, cause, "Segment the structure, or leave this subject out.")
    if labels:
        groups = _choose(
            path, [str(label) for label in labels], known, present, separate, names or {}
        )
    elif background not in boxes[0] and not present[0].name:
        cause = f"No voxel is 0, so it has no background. It holds {listing(present)}."
        raise InputError(path, cause, "Say which label is the structure.")
    else:
        groups = [[label] for label in present]
    if not separate:
        groups = [[label for group in groups for label in group]]
    masks = [_mask(layers, group, header) for group in groups]
    if separate and not labels:
        titles = [label.name.casefold() or str(label.value) for label in present]
        masks = [replace(mask, label=name) for mask, name in zip(masks, titles, strict=True)]
    return tuple(masks)


def named_segments(
    path: Path, header: Mapping[str, str], boxes: list[dict[int, Box]]
) -> list[_Label]:
    """A Slicer segmentation's segments by name, since their order differs between subjects."""
    segments = []
    for number in takewhile(lambda number: f"Segment{number}_ID" in header, count()):
        prefix = f"Segment{number}_"
        try:
            # Without these fields, each segment has a layer to itself.
            layer = int(header.get(prefix + "Layer", number))
            value = int(header.get(prefix + "LabelValue", max(1, *boxes[layer])))
        except (ValueError, IndexError) as error:
            raise damaged(path, f"segment {number} has no valid layer and value") from error
        name = header.get(prefix + "Name") or header[prefix + "ID"]
        segments.append(_Label(layer, value, name, boxes[layer].get(value)))
    return sorted(segments, key=lambda segment: natural_order(segment.name))


def _choose(
    path: Path,
    wanted: list[str],
    known: list[_Label],
    present: list[_Label],
    separate: bool,
    names: Mapping[str, tuple[int, ...]],
) -> list[list[_Label]]:
    """The labels that each wanted name or value selects.

    Unless they are `separate`, some may be absent, as the tumour label is from a healthy kidney.
    """
    remedy = f"Choose from those that it holds: {listing(present, 40)}."
    groups = []
    for text in dict.fromkeys(wanted):
        matches = [label for label in known if label.name and label.name == text] or [
            label for label in known if label.name.casefold() == text.strip().casefold() != ""
        ]
        if not matches and names.get(text):
            matches = [label for label in known if label.value in names[text]]
        elif not matches and text in names:
            if any(names.get(each) != () for each in wanted):
                continue
            matches = present
        elif not matches:
            if not re.fullmatch(r"\s*-?\d+(\.0*)?\s*", text):
                raise InputError(path, f'It has no segment named "{text}".', remedy)
            matches = [label for label in known if label.value == float(text)]
            if len(matches) > 1:
                cause = f"Label {text} is used in several layers, by {listing(matches)}."
                raise InputError(path, cause, "Give the segment's name instead.")
        groups.append([label for label in matches if label.box])
        if separate and not groups[-1]:
            raise InputError(path, f"No voxel has label {text}.", remedy)
    if not any(groups):
        raise InputError(path, f"No voxel has label {' or '.join(wanted)}.", remedy)
    return groups


def _mask(layers: Sequence[Volume], labels: list[_Label], header: Mapping[str, str]) -> Mask:
    boxes = np.array([label.box for label in labels])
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
        sides &= _sides_on_scan_border(inside, to_physical, header)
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
