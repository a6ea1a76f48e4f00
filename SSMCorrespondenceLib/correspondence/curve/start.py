"""A first correspondence along outlines, from warping each one's tangents onto an exemplar's.

Descent alone cannot carry nodes across a flat stretch to a feature that lies beyond it.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...geometry.polyline import even_places
from ...geometry.warping import STRIDE, TimeWarp
from ...options import BASELINES, Options
from ...preprocess.curve.outline import SAMPLES, Outline
from ...preprocess.pose.contour_search import ContourPose, ContourSamples
from ...shapes import Array
from . import tuning
from .layout import Layout
from .nodes import Nodes, Parameterisation
from .preparation import PreparedOutline
from .template import CurveTemplate


class OutlineStart:
    """Posed `subjects` with their `poses` and first nodes, and a record of where the nodes go.

    See `warped_start` for the `exemplar` and `anchors`. The pure objectives and the baselines start
    from equal spacing instead, as in the thesis.
    """

    def __init__(
        self,
        subjects: Sequence[PreparedOutline],
        poses: Sequence[ContourPose],
        layout: Layout,
        exemplar: Array,
        anchors: Array | None,
        options: Options,
    ) -> None:
        self.subjects, self.poses, self.options = subjects, poses, options
        outlines, parameterisation = [each.outline for each in subjects], layout.parameterisation
        parameters = None
        if options.anatomy and options.method not in BASELINES:
            parameters = warped_start(outlines, exemplar, parameterisation, anchors)
        self.placement = Nodes.on(outlines, parameterisation, parameters)
        self.template = CurveTemplate(parameterisation)
        self.landmarks = [None if e.landmarks is None else e.working(e.landmarks) for e in outlines]
        self._places: list[Array] = []
        self._follow(np.broadcast_to(parameterisation.start, self.placement.places.shape))
        self.observe(self.placement)

    @property
    def constraints(self) -> tuple[()]:
        return ()

    def observe(self, placement: Nodes) -> None:
        self._follow(placement.places)

    def _follow(self, places: Array) -> None:
        every = max(1, places.shape[1] // tuning.FOLLOWED_NODES)
        self._places.append(places[:, ::every].astype(np.float32))

    @property
    def histories(self) -> Array:
        """(S, iterations, nodes) the places of some nodes, from equal spacing on."""
        return np.stack(self._places, 1)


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
    matches = TimeWarp(directions, target, closed, tuning.WARP_STIFFNESS).matches()
    known = even_places(SAMPLES, closed)[::STRIDE]
    if closed:
        places = np.column_stack([matches, matches[:, 0] + SAMPLES]) / SAMPLES
    else:
        places = np.column_stack([matches, np.full(len(matches), SAMPLES)]) / (SAMPLES - 1)
        places[:, 0] = 0
        places = places.clip(0, 1)
    known = np.append(known, 1)
    stretches = np.maximum(np.diff(places) / np.diff(known), tuning.LEAST_STRETCH)
    steps = gaussian_filter1d(stretches, 1, mode="wrap" if closed else "nearest") * np.diff(known)
    warps = np.pad(steps.cumsum(1), ((0, 0), (1, 0))) / steps.sum(1, keepdims=True)
    if not closed:
        return known, warps
    warps += (places - warps).mean(1, keepdims=True)
    # A lap before and a lap after, since nodes may lie on either side of the start.
    laps = [(known[:-1] + lap, warps[:, :-1] + lap) for lap in (-1, 0, 1)]
    return np.hstack([each for each, _ in laps]), np.hstack([each for _, each in laps])
