"""Points that slide over each subject's sphere, or over its surface itself."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from ...geometry.walker import BarycentricPoints, MeshWalker
from ...shapes import Array


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    """All subjects' points on one joint mesh. A step is (S, N, 3) in that mesh's space.

    `corner_values` (T, 3, C) are the subjects' positions and features at each triangle's corners,
    and `first_triangles` (S,) says where each subject's triangles start.
    """

    walker: MeshWalker
    corner_values: Array
    first_triangles: Array
    locations: BarycentricPoints

    @classmethod
    def on(
        cls,
        meshes: Sequence[tuple[Array, Array]],
        values: Sequence[Array],
        locations: Sequence[BarycentricPoints],
        dtype: DTypeLike = np.float32,
    ) -> SurfacePoints:
        """From each subject's (vertices, triangles), (V, C) values and points on that mesh."""
        firsts = np.cumsum([0, *(len(triangles) for _, triangles in meshes[:-1])])
        walker = MeshWalker.joined(meshes, dtype)
        everywhere = BarycentricPoints(
            np.concatenate(
                [own.triangle + first for own, first in zip(locations, firsts, strict=True)]
            ),
            np.concatenate([own.weights for own in locations], dtype=dtype),
        )
        return cls(
            walker, np.concatenate(values, dtype=dtype)[walker.triangles], firsts, everywhere
        )

    @cached_property
    def _corners(self) -> Array:
        return self.corner_values.take(self.locations.triangle, 0)

    @cached_property
    def values(self) -> Array:
        blended = np.einsum("kj,kjc->kc", self.locations.weights, self._corners)
        return blended.reshape(len(self.first_triangles), -1, blended.shape[1])

    def pull_back(self, gradient: Array) -> Array:
        by_weight = np.einsum("kjc,kc->kj", self._corners, gradient.reshape(-1, gradient.shape[2]))
        slopes = self.walker.slopes.take(self.locations.triangle, 0)
        return np.einsum("kj,kjd->kd", by_weight, slopes).reshape(len(gradient), -1, 3)

    def moved(self, step: Array) -> SurfacePoints:
        return replace(self, locations=self.walker.slide(self.locations, step.reshape(-1, 3)))

    def own_locations(self) -> list[BarycentricPoints]:
        """Each subject's points, on its own mesh."""
        count = len(self.first_triangles)
        triangles = self.locations.triangle.reshape(count, -1) - self.first_triangles[:, None]
        return list(map(BarycentricPoints, triangles, self.locations.weights.reshape(count, -1, 3)))

    def carried(self, cells: Array, new: BarycentricPoints) -> SurfacePoints:
        """Other points, given by where they lie on the mesh `cells` that joins the present ones."""
        count = len(self.first_triangles)
        places = self.walker.positions(self.locations).reshape(count, -1, 3)
        targets = new.interpolate(cells, places).reshape(-1, 3).astype(places.dtype)
        closest = cells[new.triangle, new.weights.argmax(1)]
        starts = self.locations[(np.arange(count)[:, None] * places.shape[1] + closest).ravel()]
        return replace(self, locations=self.walker.approach(starts, targets))
