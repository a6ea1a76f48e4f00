"""Where a model's points lie among the working points that were optimised."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ...errors import InputError
from ...geometry.measures import unit
from ...geometry.remesh import resample_mesh
from ...geometry.walker import BarycentricPoints
from ...shapes import Array
from ...shapes.channels import DIRECTION, POSITION
from ..cost import Atlas
from .skin import Skin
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
    """

    atlas: Atlas
    working_cells: Array
    parts: Array
    structures: Array
    cells: Array
    locations: BarycentricPoints | None
    consensus: Skin | None = None

    @classmethod
    def of(cls, atlas: Atlas, cells: Array, parts: Array, structures: Array, points: int) -> Layout:
        """With so many `points`, spread evenly over the mean."""
        if points == len(atlas.mean):
            return cls(atlas, cells, parts, structures, cells, None)
        locations, model_cells = spread_evenly(atlas.mean, cells, points)
        if len(locations.triangle) > points:
            cause = f"{points} points cannot form a surface with this cohort's pieces and holes."
            raise InputError("points", cause, f"Ask for at least {4 * len(locations.triangle)}.")
        return cls(atlas, cells, parts, structures, model_cells, locations)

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

    @cached_property
    def working_template(self) -> TemplateMesh:
        return TemplateMesh(self.atlas.mean, self.working_cells, bool(self.consensus))

    @cached_property
    def template(self) -> TemplateMesh:
        """Of the model's points."""
        if self.locations is None:
            return self.working_template
        return TemplateMesh(self.mean, self.cells, bool(self.consensus))


def spread_evenly(mean: Array, cells: Array, count: int) -> tuple[BarycentricPoints, Array]:
    """`count` points on the mesh of (V, C) `mean` values, and their own triangles."""
    values = mean.astype(float)
    return resample_mesh(values[:, POSITION].copy(), cells, unit(values[:, DIRECTION]), count)
