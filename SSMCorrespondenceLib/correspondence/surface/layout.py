"""Where a model's points lie among the working points that were optimised."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...errors import InputError
from ...geometry.walker import BarycentricPoints
from ...geometry.welding import Welding
from ...shapes import Array, Cells
from ..cost import Atlas
from .skin import Skin
from .spreading import spread_points
from .template import TemplateMesh


@dataclass(frozen=True, eq=False)
class Layout:
    """The V working points of a frozen cohort, and the model's N points among them.

    Attributes:
        atlas: on the working points.
        working_cells: (T, 3) triangles of the working points.
        parts: (V,) the piece that each working point is on.
        structures: (P,) the structure that each piece belongs to.
        cells: triangles of the model's points.
        locations: of the model's points on `working_cells`; None if they are the working points.
        consensus: of an intricate cohort, which is warped onto each subject in place of the mean.
        working_welding, welding: of each set of points, if the structures touch. A point of a
            shared boundary is then there once for each of its structures.
    """

    atlas: Atlas
    working_cells: Array
    parts: Array
    structures: Array
    cells: Array
    locations: BarycentricPoints | None
    consensus: Skin | None = None
    working_welding: Welding | None = None
    welding: Welding | None = None

    def with_points(self, count: int) -> Layout:
        """From a layout of the working points, one with so many distinct points on the mean."""
        if count == len(self.distinct(self.parts)):
            return self
        spread = spread_points(self.atlas.mean, self.working_cells, count, self.working_welding)
        layout = replace(self, **spread._asdict())
        if (least := len(layout.distinct(layout.point_parts))) > count:
            cause = f"{count} points cannot form a surface with this cohort's pieces and holes."
            raise InputError("points", cause, f"Ask for at least {4 * least}.")
        return layout

    def distinct(self, values: Array) -> Array:
        """(N, ...) values with one row for points that are welded together: that of the first."""
        return values[np.unique(self.welding.ties, True)[1]] if self.welding else values

    @cached_property
    def model_cells(self) -> Cells:
        if not self.welding:
            return Cells(self.cells)
        triangles, sides = self.welding.welded
        return Cells(triangles, sides=sides).with_structures(self.distinct(self.point_structures))

    @cached_property
    def point_parts(self) -> Array:
        """(N,) the piece of each of the model's points."""
        own = self.parts
        return own[self.working_cells[self.locations.triangle, 0]] if self.locations else own

    @cached_property
    def point_structures(self) -> Array:
        """(N,) the structure of each of the model's points."""
        return self.structures[self.point_parts]

    @cached_property
    def mean(self) -> Array:
        """(N, C) values at the model's points."""
        mean = self.atlas.mean
        if self.locations is None:
            return mean
        return self.locations.interpolate(self.working_cells, mean).astype(mean.dtype)

    @property
    def _intricate(self) -> bool:
        return bool(self.consensus or self.welding)

    @cached_property
    def working_template(self) -> TemplateMesh:
        return TemplateMesh(
            self.atlas.mean, self.working_cells, self._intricate, self.working_welding
        )

    @cached_property
    def template(self) -> TemplateMesh:
        """Of the model's points."""
        if self.locations is None:
            return self.working_template
        return TemplateMesh(self.mean, self.cells, self._intricate, self.welding)
