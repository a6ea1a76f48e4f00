"""Which labels a volume holds, and where. Slices are visited singly, so memory stays small."""

from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array

Box = tuple[Array, Array]
"""The first (i, j, k) of a block of voxels, and the one past its last."""

MOST_LABELS = 5000
# Labels stored as floats or scaled integers miss whole numbers by up to half a scaled step.
_ROUNDING = 0.05
# A volume with many values is taken for a scan if most runs of equal voxels are one voxel long.
# Neighbouring voxels nearly always differ in a scan, and mostly agree in a parcellation.
_FEW_LABELS = 24
_MOST_SINGLE_VOXEL_RUNS = 0.6
_ENOUGH_RUNS = 2_000_000


def whole_numbers(values: Array) -> Array:
    """Labels stored as floats, rounded. NaN is background, as SPM writes it."""
    return np.rint(np.where(np.isfinite(values), values, 0)) if values.dtype.kind == "f" else values


def find_label_boxes(voxels: Array, path: Path) -> dict[int, Box]:
    """The bounding box of each value in (I, J, K) `voxels`, 0 included, in order of value.

    Works on runs of equal voxels along i, of which a label volume has few.
    """
    width, height, depth = voxels.shape
    found: dict[int, list[Array]] = {}
    runs = single = 0
    is_start = np.ones((height, width), bool)
    for k in range(depth):
        plane = voxels[:, :, k].T
        np.not_equal(plane[:, 1:], plane[:, :-1], out=is_start[:, 1:])
        starts = np.flatnonzero(is_start)
        lengths = np.diff(starts, append=plane.size)
        j, i = np.divmod(starts, width)
        stored = plane[j, i]
        values = whole_numbers(stored)
        if values is not stored and (np.abs(stored - values) > _ROUNDING).any():
            raise _not_labels(path, "Its values are not whole numbers")
        runs += int(np.count_nonzero(values))
        single += int(np.count_nonzero(values[lengths == 1]))
        order = np.argsort(values, kind="stable")
        present, firsts = np.unique(values[order], return_index=True)
        # Ends are negated, so that one minimum gives both corners.
        ks = np.full_like(i, k)
        corners = np.column_stack([i, j, ks, -i - lengths, -j - 1, -ks - 1])[order]
        for value, box in zip(present.tolist(), np.minimum.reduceat(corners, firsts), strict=True):
            found.setdefault(int(value), []).append(box)
        if len(found) > MOST_LABELS:
            raise _not_labels(path, f"It has more than {MOST_LABELS:,} different values")
        decided = runs > _ENOUGH_RUNS or k == depth - 1
        if decided and len(found) > _FEW_LABELS and single > _MOST_SINGLE_VOXEL_RUNS * runs:
            raise _not_labels(path, "Its values change from voxel to voxel")
    boxes = {value: np.min(found[value], axis=0) for value in sorted(found)}
    return {value: (box[:3], -box[3:]) for value, box in boxes.items()}


def _not_labels(path: Path, sign: str) -> InputError:
    cause = f"{sign}, so it is a grey-level scan or a probability or distance map, not labels."
    return InputError(path, cause, "Give its segmentation instead, or threshold it first.")
