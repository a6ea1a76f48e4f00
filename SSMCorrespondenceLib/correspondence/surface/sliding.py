"""Points that slide over each subject's sphere, or over its surface itself."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from ...geometry.walker import BarycentricPoints, MeshWalker
from ...runtime.threads import in_blocks
from ...shapes import Array

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class SurfacePoints:
    """All subjects' points on one joint mesh. A step is (S, N, 3) in that mesh's space.

    `vertex_values` (V, C) are the subjects' positions and features at that mesh's vertices.
    """

    walker: MeshWalker
    vertex_values: Array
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
        walker = MeshWalker.joined(meshes, dtype)
        everywhere = BarycentricPoints(
            np.concatenate(
                [own.triangle + first for own, first in zip(locations, walker.firsts, strict=True)]
            ),
            np.concatenate([own.weights for own in locations], dtype=dtype),
        )
        return cls(walker, np.concatenate(values, dtype=dtype), everywhere)

    def _in_blocks(self, work: Callable[[slice], Result]) -> list[Result]:
        """`work` on the rows of `locations` of each block of subjects."""
        subjects = len(self.walker.firsts)
        points = len(self.locations.triangle) // subjects
        return in_blocks(lambda s: work(slice(s.start * points, s.stop * points)), subjects, points)

    @cached_property
    def _sampled(self) -> tuple[Array, Array]:
        """(K, 3, C) values at the corners of each point's triangle, and (K, C) at the point."""
        table, locations = self.vertex_values, self.locations
        corners = np.empty((len(locations.triangle), 3, table.shape[1]), table.dtype)
        blended = np.empty((len(corners), table.shape[1]), table.dtype)

        def sample(rows: slice) -> None:
            numbers = self.walker.triangles.take(locations.triangle[rows], 0)
            # With the default mode, `out` would be filled through a copy.
            table.take(numbers, 0, corners[rows], "clip")
            np.einsum("kj,kjc->kc", locations.weights[rows], corners[rows], out=blended[rows])

        self._in_blocks(sample)
        return corners, blended

    @property
    def values(self) -> Array:
        return self._sampled[1].reshape(len(self.walker.firsts), -1, self.vertex_values.shape[1])

    def pull_back(self, gradient: Array) -> Array:
        corners, slopes = self._sampled[0], self.walker.tables.slopes
        by_value = gradient.reshape(-1, gradient.shape[2])

        def pulled(rows: slice) -> Array:
            by_weight = np.einsum("kjc,kc->kj", corners[rows], by_value[rows])
            return np.einsum("kj,kjd->kd", by_weight, slopes.take(self.locations.triangle[rows], 0))

        return np.concatenate(self._in_blocks(pulled)).reshape(len(gradient), -1, 3)

    def moved(self, step: Array) -> SurfacePoints:
        steps = step.reshape(-1, 3)
        blocks = self._in_blocks(lambda rows: self.walker.slide(self.locations[rows], steps[rows]))
        return replace(self, locations=BarycentricPoints.joined(blocks))

    def own_locations(self) -> list[BarycentricPoints]:
        """Each subject's points, on its own mesh."""
        count = len(self.walker.firsts)
        triangles = self.locations.triangle.reshape(count, -1) - np.c_[self.walker.firsts]
        return list(map(BarycentricPoints, triangles, self.locations.weights.reshape(count, -1, 3)))

    def carried(self, cells: Array, new: BarycentricPoints) -> SurfacePoints:
        """Other points, given by where they lie on the mesh `cells` that joins the present ones."""
        count = len(self.walker.firsts)
        places = self.walker.positions(self.locations).reshape(count, -1, 3)
        targets = new.interpolate(cells, places).reshape(-1, 3).astype(places.dtype)
        closest = cells[new.triangle, new.weights.argmax(1)]
        starts = self.locations[(np.arange(count)[:, None] * places.shape[1] + closest).ravel()]
        return replace(self, locations=self.walker.approach(starts, targets))
