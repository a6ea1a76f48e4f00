"""The mesh that joins the landmarks of a surface, and the terms that are laid out on it."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ...geometry.closest import closest_points
from ...geometry.connectivity import boundary_vertices
from ...geometry.measures import vertex_areas
from ...preprocess.surface.feature_mesh import APPEARANCE, BOUNDARY_DISTANCE
from ...shapes import Array
from ...shapes.channels import POSITION
from ..additions import residuals_of
from ..terms import Residuals, Term
from .coverage import coverage_term
from .sliding import kernels, smoother
from .strain import Strain

# How many smoothing kernels cover the shape, from the coarsest to the finest.
_KERNEL_COUNTS = (12, 48, 192)
# Spacings between a rim landmark and the rim.
_INSET = 0.4
# Spacings within which the points follow a landmark that the user gave.
_GUIDE_REACH = 2.0
_RIM_WEIGHT, _GUIDE_WEIGHT = 10.0, 500.0


class TemplateMesh:
    """Triangles `cells` (T, 3) on the (N, 3) `mean` positions of a cohort at unit size."""

    def __init__(self, mean: Array, cells: Array) -> None:
        self.mean, self.cells = mean, cells
        self.strain = Strain(cells)
        areas = vertex_areas(mean, cells)
        self.spacing = float(np.sqrt(areas.mean()))
        self._shares = areas / areas.sum()
        self.on_boundary = np.flatnonzero(boundary_vertices(cells))
        self._kernels: list[Array] = []

    def residuals(self, mean: Array, appearance: float) -> Residuals:
        """About (N, C) mean values, with that weight on their intensities."""
        return residuals_of(mean, self._shares, APPEARANCE, appearance)

    def smoother(self, fineness: int) -> Callable[[Array], Array]:
        """Fineness 0, 1 and 2 allow ever smaller kernels, and 3 moves single landmarks."""
        for count in _KERNEL_COUNTS[len(self._kernels) : fineness + 1]:
            self._kernels.append(
                kernels(self.mean.astype(float), self.cells, min(count, len(self.mean) // 4))
            )
        pointwise = fineness == len(_KERNEL_COUNTS)
        return smoother(self._kernels[: fineness + 1], pointwise=pointwise)

    def guards(self, rest: Array, softness: float, weight: float = 1.0) -> list[Term]:
        """The terms that keep landmarks unfolded, spread over the surface and out to its rims."""
        terms = [self.strain.term(rest, softness, weight), coverage_term]
        return [*terms, self._rim_term] if len(self.on_boundary) else terms

    def _rim_term(self, values: Array, gradient: Array) -> float:
        """Holds the lattice's rim just inside the surface's, where it can still slide freely."""
        offsets = np.minimum(
            values[:, self.on_boundary, BOUNDARY_DISTANCE] / self.spacing - _INSET, 3
        )
        weight = _RIM_WEIGHT / (len(values) * values.shape[1])
        gradient[:, self.on_boundary, BOUNDARY_DISTANCE] += (
            2 * weight / self.spacing * offsets * (offsets < 3)
        )
        return weight * float((offsets**2).sum())

    def guide(self, anchors: Array, targets: Array) -> Term:
        """Holds the points around (K, 3) `anchors` on the mean around (S, K, 3) `targets` too.

        A spring on the anchor's own place in its triangle would be met by shearing that triangle,
        and would leave its other corners behind. A subject without targets has NaN for them.
        """
        feet = closest_points(self.mean, self.cells, anchors)
        squares = ((self.mean - feet[:, None]) ** 2).sum(2) / (_GUIDE_REACH * self.spacing) ** 2
        shares = np.maximum(1 - squares / np.maximum(1, 2 * squares.min(1, keepdims=True)), 0) ** 2
        held = np.flatnonzero(shares.any(0))
        shares = shares[:, held] / shares.sum(1, keepdims=True)
        goals = self.mean[held] + (shares / shares.sum(0)).T @ (targets - anchors)
        weight = _GUIDE_WEIGHT / (len(targets) * len(self.mean) * self.spacing**2)
        weights = weight * shares.sum(0)[:, None]

        def term(values: Array, gradient: Array) -> float:
            offsets = np.nan_to_num(values[:, held, POSITION] - goals)
            gradient[:, held, POSITION] += 2 * weights * offsets
            return float((weights * offsets**2).sum())

        return term
