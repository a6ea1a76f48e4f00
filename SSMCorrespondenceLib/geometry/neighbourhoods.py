"""Which of a model's points are neighbours, whether or not its cells say so."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array, diags_array, eye_array
from scipy.spatial import KDTree

from ..shapes import Array, Cells
from .form import Form

# Fewer points than this count as landmarks, which lie too far apart to describe a shape.
_FEWEST_ON_SURFACE, _FEWEST_ON_CURVE = 100, 30
# A point without cells and its neighbours: six on an even triangle mesh, and two on a curve.
_NEAREST_ON_SURFACE, _NEAREST_ON_CURVE = 7, 3
# The default numbers of points, at which a blur reaches over two rings of neighbours.
_USUAL_ON_SURFACE, _USUAL_ON_CURVE = 1024, 128
_USUAL_RINGS = 2
# The most rings of neighbours that a blur reaches over, which bounds its time on dense models.
_MOST_RINGS = 64


@dataclass(frozen=True, eq=False)
class Neighbourhoods:
    """The neighbours of each point of a surface, a curve, or dense particles on either.

    Attributes:
        cells: the model's; none for sparse landmarks, which have no neighbours.
        nearest: (N, K) each particle and those closest to it; None for any other points.
        average: (N, N) takes values to their mean over each point and its neighbours.
        density: of the points, where 1 is that of a default model; 0 for landmarks.
    """

    cells: Cells
    nearest: Array | None
    average: csr_array
    density: float

    @classmethod
    def of(cls, points: Array, cells: Cells) -> Neighbourhoods:
        """Find the neighbours on one typical (N, 3) shape."""
        count, edges, nearest = len(points), cells.edges, None
        is_curve = not len(cells.triangles) if len(edges) else not points[:, 2].any()
        if count < (_FEWEST_ON_CURVE if is_curve else _FEWEST_ON_SURFACE):
            return cls(Cells(), None, eye_array(count, format="csr"), 0.0)
        if not len(edges):
            group = _NEAREST_ON_CURVE if is_curve else _NEAREST_ON_SURFACE
            nearest = KDTree(points).query(points, group)[1]
            edges = np.column_stack([np.arange(count).repeat(group), nearest.ravel()])
        links = coo_array((np.ones(len(edges)), tuple(edges.T)), (count, count))
        links = csr_array(links + links.T + eye_array(count)).sign()
        density = (count / _USUAL_ON_CURVE) ** 2 if is_curve else count / _USUAL_ON_SURFACE
        return cls(cells, nearest, csr_array(diags_array(1 / links.sum(1)) @ links), density)

    @property
    def are_landmarks(self) -> bool:
        return not self.density

    def across(self, points: Array) -> Array:
        """(N, D, 3) the unit vectors in which each of (N, 3) points leaves its shape."""
        if self.nearest is None:
            return Form(points, self.cells).across()
        depth = 3 if points[:, 2].any() else 2
        around = points[self.nearest, :depth]
        around = around - around.mean(1, keepdims=True)
        thinnest = np.linalg.eigh(around.transpose(0, 2, 1) @ around)[1][..., 0]
        return np.pad(thinnest, ((0, 0), (0, 3 - depth)))[:, None]

    def blurred(self, fields: Array, times: int = 1) -> Array:
        """(..., N, 3) fields, without the detail that is as fine as the points' spacing."""
        columns = np.moveaxis(fields, -2, 0)
        values = columns.reshape(len(columns), -1)
        # The blur covers a similar share of any shape, but at least one ring of neighbours.
        for _ in range(times * min(max(1, round(_USUAL_RINGS * self.density)), _MOST_RINGS)):
            values = self.average @ values
        return np.moveaxis(values.reshape(columns.shape), 0, -2)


def without_sliding(fields: Array, across: Array) -> Array:
    """The part of (..., N, 3) displacements that lies in the (N, D, 3) directions."""
    return np.einsum("...nd,ndc->...nc", np.einsum("...nc,ndc->...nd", fields, across), across)
