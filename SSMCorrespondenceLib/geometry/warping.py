"""Dynamic time warping: the best order-keeping match between the tangents of two curves."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..shapes import Array

STRIDE = 2
"""Every so many of the target's samples are matched, so that stretch comes in finer steps."""
# A curve may advance up to this many times as fast as the target, which bounds the search.
_MAX_STRETCH = 5
# A match lies within one part in this many of the curve from its unstretched place, likewise.
_BAND_PARTS = 4
# The numbers of samples that a curve may advance from one match to the next.
_ADVANCES = np.arange(_MAX_STRETCH * STRIDE, -1, -1)


class TimeWarp:
    """(B, K, 3) unit tangents, at equal steps along curves, matched to a (K, 3) target's.

    `mismatches` (B,) are the mean squared differences that are left, plus `stiffness` times the
    squared log stretch.
    """

    def __init__(self, directions: Array, target: Array, closed: bool, stiffness: float) -> None:
        count = len(target)
        band = count // _BAND_PARTS
        rows, offsets = np.arange(0, count, STRIDE), np.arange(-band, band + 1)
        self._samples = rows[:, None] + offsets
        samples = self._samples % count if closed else self._samples.clip(0, count - 1)
        agreements = target[rows] @ directions.mT
        costs = 2 - 2 * agreements[:, np.arange(len(rows))[:, None], samples].swapaxes(0, 1)
        self._strains = stiffness * np.log((_ADVANCES + 0.5) / (STRIDE + 0.5)) ** 2
        width = len(offsets) + len(_ADVANCES) - 1
        self._padded = np.full((len(rows), len(directions), width), np.inf)
        totals = self._totals = self._padded[..., _ADVANCES[0] - STRIDE : -STRIDE]
        earlier = sliding_window_view(self._padded, len(offsets), axis=2)
        totals[0], strains = costs[0], self._strains[:, None]
        for row in range(1, len(rows)):
            totals[row] = np.minimum.reduce(earlier[row - 1] + strains, 1) + costs[row]
        self.mismatches: Array = totals[-1].min(1) / len(rows)

    def matches(self) -> Array:
        """(B, K / STRIDE) the sample of each curve that matches each of the target's.

        The indices may lie up to a quarter of the curve beyond either end.
        """
        path = [self._totals[-1].argmin(1)]
        curves, choices = np.arange(len(path[0]))[:, None], np.arange(len(_ADVANCES))
        for before in self._padded[-2::-1]:
            choice = (before[curves, path[-1][:, None] + choices] + self._strains).argmin(1)
            path.append(path[-1] - _ADVANCES[choice] + STRIDE)
        return np.take_along_axis(self._samples, np.array(path[::-1]), 1).T
