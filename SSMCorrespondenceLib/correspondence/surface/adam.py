"""Adam's descent (Kingma and Ba, 2015) for points on surfaces.

A few triangles on the verge of folding are far stiffer than the rest. A line search would hold all
points to the step that those allow. Here each point has a step size of its own.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ...runtime.threads import in_blocks
from ...shapes import Array
from ..terms import Cost
from . import tuning
from .sliding import SurfacePoints


def adam(
    placement: SurfacePoints,
    cost: Cost,
    smooth: Callable[[Array], Array],
    allowed: Callable[[Array], Array],
    strides: Array,
    watch: Callable[[SurfacePoints, float], None] | None = None,
) -> SurfacePoints:
    """The placement of least cost on a path with one step for each of the `strides`.

    A point that is pushed steadily one way moves by the whole stride. `smooth` spreads each
    subject's (N, 3) gradient, and `allowed` projects all subjects' steps. `watch` sees the best
    placement so far, and its cost.
    """
    least, slopes = cost(placement.values)
    best, (subjects, points) = placement, slopes.shape[:2]
    momentum = np.zeros((subjects, points, 3), slopes.dtype)
    power = np.zeros((subjects, points, 1), slopes.dtype)
    recent, steady = tuning.ADAM_MEMORIES

    def update(gradient: Array, done: int, stride: float, block: slice) -> Array:
        push = smooth(gradient[block]) * (subjects * points)
        momentum[block] += (1 - recent) * (push - momentum[block])
        squares = np.einsum("snd,snd->sn", push, push)[..., None]
        power[block] += (1 - steady) * (squares - power[block])
        usual = np.sqrt(power[block] / (1 - steady**done)) + tuning.LEAST_PUSH
        return momentum[block] * (-stride / (1 - recent**done) / usual)

    for done, stride in enumerate(strides.tolist(), 1):
        work = partial(update, allowed(placement.pull_back(slopes)), done, stride)
        placement = placement.moved(allowed(np.concatenate(in_blocks(work, subjects, points))))
        value, slopes = cost(placement.values)
        if value < least:
            # A copy leaves the sampled values behind, which are most of a step's memory.
            best, least = replace(placement), value
        if watch:
            watch(best, least)
    return placement if best.locations is placement.locations else best


def tapering(count: int, first: float, last: float) -> Array:
    """(count,) strides from the `first` to the `last`, held back while Adam knows too little."""
    return np.linspace(first, last, count) * np.minimum(np.arange(1, count + 1) / tuning.WARM_UP, 1)
