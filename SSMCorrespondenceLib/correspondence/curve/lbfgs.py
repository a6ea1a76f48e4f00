"""Limited-memory BFGS for the nodes of curves."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable

import numpy as np

from ...shapes import Array
from ..template import P
from ..terms import Cost
from . import tuning


def minimise(
    placement: P,
    cost: Cost,
    smooth: Callable[[Array], Array],
    *,
    iterations: int,
    watch: Callable[[P, float], None],
) -> P:
    """Descend from `placement` until three iterations together gain next to nothing.

    `smooth` is the first guess at the inverse Hessian, so steps are only as fine as it allows.
    `watch` sees each accepted placement and its cost.
    """
    stride = tuning.STRIDE
    value, slopes = cost(placement.values)
    gradient = placement.pull_back(slopes)
    smoothed = smooth(gradient)
    history: deque[tuple[Array, Array, Array, float]] = deque(maxlen=tuning.LBFGS_MEMORY)
    values = [value]
    for _ in range(iterations):
        step = _direction(gradient, smoothed, history)
        longest = float(np.abs(step).max())
        if not longest > 0:
            break
        step *= min(1, stride / longest) if history else tuning.FIRST_STEP * stride / longest
        for _ in range(tuning.MOST_LINE_SEARCH_TRIALS):
            slope = _dot(gradient, step)
            trial = placement.moved(step)
            trial_value, slopes = cost(trial.values)
            if trial_value <= value + 1e-4 * min(slope, 0):
                break
            curvature = trial_value - value - slope
            step *= (
                float(np.clip(-slope / (2 * curvature), 0.1, 0.5))
                if 0 < curvature < np.inf
                else 0.3
            )
        else:
            if not history:
                break
            history.clear()
            continue
        placement, value = trial, trial_value
        previous, previous_smoothed = gradient, smoothed
        gradient = placement.pull_back(slopes)
        smoothed = smooth(gradient)
        change = gradient - previous
        bend = _dot(step, change)
        if bend > -1e-3 * slope:
            history.append((step, change, smoothed - previous_smoothed, bend))
        watch(placement, value)
        values.append(value)
        if len(values) > 4 and values[-4] - value < tuning.TOLERANCE:
            break
    return placement


def _direction(
    gradient: Array, smoothed: Array, history: deque[tuple[Array, Array, Array, float]]
) -> Array:
    """The two-loop recursion. `smooth` is linear, so its results are combined, not recomputed."""
    residual, direction = gradient.copy(), smoothed.copy()
    shares = []
    for step, change, smoothed_change, bend in reversed(history):
        shares.append(_dot(step, residual) / bend)
        residual -= shares[-1] * change
        direction -= shares[-1] * smoothed_change
    if history:
        _, change, smoothed_change, bend = history[-1]
        direction *= bend / max(_dot(change, smoothed_change), 1e-30)
    for (step, change, _, bend), share in zip(history, reversed(shares), strict=True):
        direction += (share - _dot(change, direction) / bend) * step
    return -direction


def _dot(first: Array, second: Array) -> float:
    return float(np.vdot(first, second))
