"""Where in a scan the search begins."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...geometry.measures import lengths
from ...io.volumes import Volume
from ...io.volumes.scans import dimensions
from ...model import ShapeModel
from ...preprocess.appearance import within
from ...shapes import Array

EDGE_PENALTY = 0.08
"""The correlation that is subtracted at the edge of the start region. At its centre, none is."""


@dataclass(frozen=True, eq=False)
class Start:
    """The structure's centre is sought within `reach` (3,) mm of `centre` (3,) along L, P and S."""

    centre: Array
    reach: Array

    @classmethod
    def of(cls, model: ShapeModel, scan: Volume, where: Array | None, name: str) -> Start:
        """From one point or a box's two corners in LPS mm, or else from the scan's centre.

        A point may lie anywhere in the structure. In a 2D image, z may be left out.
        """
        ends = np.array(list(product(*[(0, side - 1) for side in scan.voxels.shape], [1])))
        corners = (ends @ scan.to_physical.T)[:, :3]
        low, high, middle = corners.min(0), corners.max(0), corners.mean(0)
        where = middle[None] if where is None else where
        if where.shape[1] == 2:
            if not np.isclose(low[2], high[2]):
                raise InputError(name, "Its start has no third coordinate.", "Give x, y and z.")
            where = np.insert(where, 2, middle[2], 1)
        first, last = where.min(0), where.max(0)
        if dimensions(scan) == 2:
            depth = np.linalg.qr(scan.to_physical[:3, :3])[0][:, 2]
            first, last = np.add([first, last], (middle - where.mean(0)) @ depth * depth)
        extent = lengths(model.mean - model.mean.mean(0)).max()
        if len(where) == 1:
            inside, reach = within(scan, first), np.full(3, extent)
        else:
            first, last = np.maximum(first, low), np.minimum(last, high)
            inside, reach = (first <= last + 1e-6).all(), np.maximum((last - first) / 2, extent / 4)
        if not inside:
            spans = ", ".join(f"{a:z.0f} to {b:z.0f}" for a, b in zip(low, high, strict=True))
            cause = f"The start lies outside the scan, which spans {spans} mm."
            remedy = "Give LPS coordinates: for Slicer's RAS, change the signs of the first two."
            raise InputError(name, cause, remedy)
        return cls((first + last) / 2, reach)

    def penalty(self, places: Array) -> Array:
        """(...,) a small penalty on (..., 3) places far from the centre.

        It decides between similar structures, such as neighbouring vertebrae.
        """
        return EDGE_PENALTY * np.abs((places - self.centre) / self.reach).max(-1) ** 2


def parse_start(start: ArrayLike | None, region: ArrayLike | None) -> Array | None:
    """(1, D) a point or (2, D) the corners of a box, in LPS mm, or None. D is 2 or 3."""
    return _corners("start", start, 1) if region is None else _corners("region", region, 2)


def _corners(name: str, values: ArrayLike | None, count: int) -> Array | None:
    """(count, 2) or (count, 3) coordinates."""
    if values is None:
        return None
    numbers = np.asarray(values, float)
    if numbers.size not in (2 * count, 3 * count) or not np.isfinite(numbers).all():
        remedy = f"Give {3 * count} in LPS mm, or {2 * count} for a 2D image."
        raise InputError(name, f"{numbers.ravel().tolist()} are not its coordinates.", remedy)
    return numbers.reshape(count, -1)
