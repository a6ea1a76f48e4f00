"""A first correspondence along outlines, from warping each one's tangents onto an exemplar's.

Descent alone cannot carry nodes across a flat stretch to a feature that lies beyond it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...geometry.polyline import even_places
from ...geometry.warping import STRIDE, Warp
from ...preprocess.curve.outline import SAMPLES, Outline
from ...preprocess.pose.contour_search import ContourSamples
from ...shapes import Array
from .nodes import Parameterisation

_STIFFNESS = 0.1
# No stretch of a curve starts shorter than this share of the exemplar's.
_LEAST_STRETCH = 0.2


def warped_start(
    outlines: Sequence[Outline],
    exemplar: Array,
    parameterisation: Parameterisation,
    anchors: Array | None,
) -> Array:
    """(S, D) parameters that put nodes where the (P, SAMPLES, 3) `exemplar` tangents have theirs.

    `anchors` (N,) are the places of the exemplar's nodes. Without them, they are chosen so that
    the outlines' average nodes are equally spaced.
    """
    directions = np.array([ContourSamples.of(each).exemplar for each in outlines])
    parameters = []
    for part, (line, own) in enumerate(
        zip(parameterisation.lines, parameterisation.nodes, strict=True)
    ):
        known, warps = _warps(directions[:, part], exemplar[part], line.ends == "closed")
        wanted = (
            np.interp(parameterisation.start[own], warps.mean(0), known)
            if anchors is None
            else anchors[own]
        )
        parameters.append(line.parameters(np.array([np.interp(wanted, known, w) for w in warps])))
    return np.hstack(parameters)


def _warps(directions: Array, target: Array, closed: bool) -> tuple[Array, Array]:
    """(K,) places on the exemplar, and (S, K) strictly rising places that match them."""
    matches = Warp(directions, target, closed, _STIFFNESS).matches()
    known = even_places(SAMPLES, closed)[::STRIDE]
    if closed:
        places = np.column_stack([matches, matches[:, 0] + SAMPLES]) / SAMPLES
    else:
        places = np.column_stack([matches, np.full(len(matches), SAMPLES)]) / (SAMPLES - 1)
        places[:, 0] = 0
        places = places.clip(0, 1)
    known = np.append(known, 1)
    stretches = np.maximum(np.diff(places) / np.diff(known), _LEAST_STRETCH)
    steps = gaussian_filter1d(stretches, 1, mode="wrap" if closed else "nearest") * np.diff(known)
    warps = np.pad(steps.cumsum(1), ((0, 0), (1, 0))) / steps.sum(1, keepdims=True)
    if not closed:
        return known, warps
    warps += (places - warps).mean(1, keepdims=True)
    # A lap before and a lap after, since nodes may lie on either side of the start.
    laps = [(known[:-1] + lap, warps[:, :-1] + lap) for lap in (-1, 0, 1)]
    return np.hstack([each for each, _ in laps]), np.hstack([each for _, each in laps])
