"""The mesh that joins the points on a surface, and the terms of the cost that are laid on it."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cached_property

import numpy as np
from scipy import sparse

from ...geometry.closest import closest_points
from ...geometry.connectivity import boundary_vertices, piece_numbers
from ...geometry.measures import vertex_areas
from ...geometry.welding import Welding
from ...shapes import Array, Cells
from ...shapes.channels import DETAIL, DIRECTION, POSITION, SURFACE
from ..template import Calibration, Level
from ..terms import Alignment, Cost, FeatureVariance, Term, reliability
from ..tuning import DRIFT
from . import tuning
from .adam import adam, tapering
from .coverage import Coverage, coverage_term
from .sliding import SurfacePoints
from .smoothing import KernelSmoother
from .strain import Strain

REST_SHAPE, STRAIN_WEIGHT = "rest", "firmness"
"""The keys of a surface's `Calibration`."""


class TemplateMesh:
    """The surfaces' `Template`: triangles `cells` (T, 3) on a cohort's (N, C) `mean` values.

    An `intricate` mean has detail that is finer than the triangles; see `Strain`. Points that a
    `welding` ties take the same steps, and those on its junctions take none.
    """

    channels = SURFACE

    def __init__(
        self, mean: Array, cells: Array, intricate: bool = False, welding: Welding | None = None
    ) -> None:
        self.mean, self.cells, self._intricate = mean[:, POSITION].copy(), cells, intricate
        self.strain = Strain(cells, mean if intricate else None)
        areas = vertex_areas(self.mean, cells)
        self.spacing = float(np.sqrt(areas.mean()))
        self.shares = areas / areas.sum()
        self.welding = welding
        self.bodies = piece_numbers(cells) * (welding is None)
        self.on_boundary = np.flatnonzero(boundary_vertices(cells))

    def on(self, mean: Array) -> TemplateMesh:
        return TemplateMesh(mean, self.cells, self._intricate, self.welding)

    def part(self, used: Array, cells: Array, triangles: Array) -> TemplateMesh:
        """For `guards` alone: the `used` points, and the `cells` that renumber some `triangles`."""
        part = copy(self)
        part.strain = self.strain.part(cells, triangles)
        part.on_boundary = np.flatnonzero(np.isin(used, self.on_boundary))
        return part

    def calibrate(self, aligned: Array, anatomy: float) -> Calibration:
        weight = 1 + tuning.RELIABLE_STRAIN_WEIGHT * reliability(aligned) ** 4
        return {REST_SHAPE: self.strain.rest_shape(aligned), STRAIN_WEIGHT: np.array(weight)}

    def regularisers(self, calibration: Calibration, softness: float) -> list[Term]:
        return self.guards(calibration[REST_SHAPE], softness, float(calibration[STRAIN_WEIGHT]))

    def guards(self, rest: Array, softness: float, weight: float = 1.0) -> list[Term]:
        """The terms that keep points unfolded, spread over the surface and out to its boundary."""
        terms = [self.strain.term(rest, softness, weight), coverage_term]
        return [*terms, self._boundary_term] if len(self.on_boundary) else terms

    def _boundary_term(self, values: Array, gradient: Array) -> float:
        """Holds this mesh's boundary just inside the surface's, where it can still slide freely."""
        where, reach = np.s_[:, self.on_boundary, SURFACE.boundary_distance], tuning.BOUNDARY_REACH
        offsets = np.minimum(values[where] / self.spacing - tuning.BOUNDARY_INSET, reach)
        weight = tuning.BOUNDARY_WEIGHT / (len(values) * values.shape[1])
        gradient[where] += 2 * weight / self.spacing * offsets * (offsets < reach)
        return weight * float((offsets**2).sum())

    def anatomy_term(self, aligned: Array, weight: float) -> FeatureVariance:
        """Agreement in the normals and their detail, most of all on ridges and tips."""
        trust = reliability(aligned) ** 2
        direction = min(tuning.DIRECTION_WEIGHT * trust, tuning.MOST_DIRECTION_WEIGHT)
        detail = (tuning.DETAIL_WEIGHT + tuning.RELIABLE_DETAIL_WEIGHT * trust) * trust
        groups = [(DIRECTION, weight * direction), (DETAIL, weight * detail)]
        return FeatureVariance(groups, self._salience(aligned.mean(0)))

    @cached_property
    def _edges(self) -> Array:
        return Cells(self.cells).edges

    def _salience(self, mean: Array) -> Array:
        """(N,) weights of mean one that grow with the curvature of the (N, C) mean values."""
        starts, ends = np.concatenate([self._edges, self._edges[:, ::-1]]).T
        steps = mean[starts] - mean[ends]
        bends = (steps[:, DIRECTION] ** 2).sum(1) / ((steps[:, POSITION] ** 2).sum(1) + 1e-12)
        average = sparse.csr_array((1 / np.bincount(starts)[starts], (starts, ends)))
        squared = average @ (np.bincount(starts, bends) / np.bincount(starts))
        weights = (squared + 1e-12) ** tuning.SALIENCE_POWER
        return weights / weights.mean()

    def node_term(self, weight: float) -> Term:
        scale = weight / (DRIFT**2 * len(self.mean))

        def term(values: Array, gradient: Array) -> float:
            mean = values[..., POSITION].mean(0)
            drift = mean - mean.mean(0) - self.mean
            gradient[..., POSITION] += 2 * scale / len(values) * drift
            return scale * float((drift**2).sum())

        return term

    def landmark_anchors(self, values: Array, landmarks: Array, alignment: Alignment) -> Array:
        """(K, 3) the mean of the aligned landmarks."""
        return np.nanmean(alignment.centred(landmarks), 0)

    def landmark_term(self, anchors: Array, targets: Array) -> Term:
        """Holds all the points around an anchor at the same offsets from the subject's landmark.

        A spring on the anchor's own place in its triangle would be met by shearing that triangle,
        and would leave its other corners behind.
        """
        feet = closest_points(self.mean, self.cells, anchors)
        reach = tuning.LANDMARK_REACH * self.spacing
        squares = ((self.mean - feet[:, None]) ** 2).sum(2) / reach**2
        shares = np.maximum(1 - squares / np.maximum(1, 2 * squares.min(1, keepdims=True)), 0) ** 2
        held = np.flatnonzero(shares.any(0))
        shares = shares[:, held] / shares.sum(1, keepdims=True)
        goals = self.mean[held] + (shares / shares.sum(0)).T @ (targets - anchors)
        weight = tuning.LANDMARK_WEIGHT / (len(targets) * len(self.mean) * self.spacing**2)
        weights = weight * shares.sum(0)[:, None]

        def term(values: Array, gradient: Array) -> float:
            offsets = np.nan_to_num(values[:, held, POSITION] - goals)
            gradient[:, held, POSITION] += 2 * weights * offsets
            return float((weights * offsets**2).sum())

        return term

    def without_drift(self, steps: Array) -> Array:
        return steps - steps.mean(0)

    @cached_property
    def smoother(self) -> KernelSmoother:
        return KernelSmoother(self.mean.astype(float), self.cells)

    def descend(
        self,
        placement: SurfacePoints,
        cost: Cost,
        allowed: Callable[[Array], Array],
        level: Level,
        watch: Callable[[SurfacePoints, float], None],
    ) -> SurfacePoints:
        smoother, welding = self.smoother, self.welding

        def tied(steps: Array) -> Array:
            if not welding:
                return steps
            return ~welding.on_junction[:, None] * np.array([welding.tied(each) for each in steps])

        strides = self.spacing * tapering(level.iterations, *level.strides)
        return adam(
            placement, cost, lambda steps: tied(smoother(tied(steps))), allowed, strides, watch
        )

    def level_starter(
        self, placement: SurfacePoints
    ) -> Callable[[SurfacePoints, Level], tuple[SurfacePoints, bool]]:
        if self._intricate:
            # A skin has no cleft that its own template lacks, so nothing can be left bare.
            return lambda placement, _: (placement, True)
        return Coverage(placement, self.spacing).start_level
