"""Dynamic time warping: the best order-keeping match between the tangents of two curves."""

from __future__ import annotations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..shapes import Array

STRIDE = 2
"""Every so many of the target's samples are matched, so that stretch comes in finer steps."""
_MOST_STRETCH = 5


def warp(directions: Array, target: Array, closed: bool, stiffness: float) -> tuple[Array, Array]:
    """Match (B, K, 3) unit tangents, at equal steps along curves, to a (K, 3) target's.

    Returns the (B,) mean squared differences, with `stiffness` times the squared log stretch, and
    the (B, K / STRIDE) matching samples. These may lie a quarter of the curve beyond either end.
    """
    count = len(target)
    rows, offsets = np.arange(0, count, STRIDE), np.arange(-(count // 4), count // 4 + 1)
    samples = rows[:, None] + offsets
    samples = samples % count if closed else samples.clip(0, count - 1)
    costs = 2 - 2 * (target[rows] @ directions.mT)[:, np.arange(len(rows))[:, None], samples]
    advances = np.arange(_MOST_STRETCH * STRIDE, -1, -1)
    strains = stiffness * np.log((advances + 0.5) / (STRIDE + 0.5)) ** 2
    padded = np.full((len(directions), len(offsets) + len(advances) - 1), np.inf)
    totals = padded[:, advances[0] - STRIDE : -STRIDE]
    earlier = sliding_window_view(padded, len(offsets), axis=1)
    totals[:] = costs[:, 0]
    table = [padded.copy()]
    for row in range(1, len(rows)):
        totals[:] = (earlier + strains[:, None]).min(1) + costs[:, row]
        table.append(padded.copy())
    path = [totals.argmin(1)]
    curves, choices = np.arange(len(directions))[:, None], np.arange(len(advances))
    for before in table[-2::-1]:
        choice = (before[curves, path[-1][:, None] + choices] + strains).argmin(1)
        path.append(path[-1] - advances[choice] + STRIDE)
    return totals.min(1) / len(rows), rows + offsets[np.array(path[::-1]).T]
