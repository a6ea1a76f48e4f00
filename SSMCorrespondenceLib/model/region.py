"""What the model of a region keeps of the whole shapes that it was taken from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..shapes.arrays import Array, freeze
from ..shapes.cells import Cells
from ..shapes.member import Member


@dataclass(frozen=True, eq=False)
class Region:
    """Where a model's N points lie among the W corresponding points of the whole shape.

    A new subject is fitted as a whole, and its region is then found in the same way.

    Attributes:
        corners: (N, 3) the numbers of the whole's points that each point lies between.
        weights: (N, 3) its barycentric weights on them.
        projected: whether the points were then moved onto each subject's own surface.
        whole_cells: how the whole's points join.
        whole_points: (S, W, 3) each member's whole shape, in its own LPS mm.
    """

    corners: Array
    weights: Array
    projected: bool
    whole_cells: Cells
    whole_points: Array

    def __post_init__(self) -> None:
        freeze(self, corners=np.intp, weights=float, whole_points=float)

    @property
    def bare(self) -> Region:
        """The region without the members' points, which a worker does not need."""
        return replace(self, whole_points=np.empty(0))

    def interpolate(self, values: Array) -> Array:
        """(N, ...) values at the region's points, from (W, ...) values at the whole's."""
        return np.einsum("nj,nj...->n...", self.weights, values[self.corners])

    def wholes(self, members: Sequence[Member]) -> tuple[Member, ...]:
        """The model's members, each with its whole shape."""
        pairs = zip(members, self.whole_points, strict=True)
        return tuple(replace(member, points=points) for member, points in pairs)
