"""The shape that a region was marked on, finely divided so that the region's edge is sharp."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import outward_normals
from ...geometry.remesh import even_edge, subdivide
from ...geometry.similarity import rms_radius
from ...model import Member, ShapeModel
from ...shapes import Array, Cells

# Edges are split as if for an even mesh of this many vertices: about 1.5 mm on a femur.
_VERTICES = 30_000


@dataclass(frozen=True, eq=False)
class Canvas:
    """V corresponding vertices on the marked shape and on the mean. The model's points come first.

    Only a surface is divided.

    Attributes:
        name: the marked subject's, or "the mean".
        marked: in that subject's own LPS mm, with outward triangles.
        mean: in the model's frame.
        structures: (V,) each vertex's structure. Welded structures count as one.
        spacing: mm between the model's own points on the marked shape.
        extent: the area, length or number of points of the model's whole mean.
        picture_spacing: the model's, for marks that are painted in pictures.
    """

    name: str
    marked: Form
    mean: Form
    structures: Array
    spacing: float
    extent: float
    picture_spacing: str = ""

    @classmethod
    def of(cls, model: ShapeModel, subject: Member | None, cells: Cells) -> Canvas:
        """On one of the members, or else on the mean, as far as these of its `cells` reach."""
        points, are_apart = subject.points if subject else model.mean, not cells.welded
        structures = cells.structures if cells.names and are_apart else np.zeros(len(points))
        scale = rms_radius(model.mean) / rms_radius(points)
        values = np.column_stack([points * scale, model.mean, structures])
        fine = Cells(cells.triangles, cells.lines)
        if len(cells.triangles):
            # Lengths are measured over both shapes at once.
            longest = np.sqrt(2) * even_edge(model.mean, cells.triangles, _VERTICES)
            values, triangles = subdivide(values, cells.triangles, longest)
            fine = Cells(triangles)
        return cls(
            subject.name if subject else "the mean",
            Form(values[:, :3] / scale, fine.mirrored() if subject and subject.mirrored else fine),
            Form(values[:, 3:6], fine),
            values[:, 6].round().astype(int),
            Form(points, model.cells).spacing,
            float(Form(model.mean, model.cells).extents.sum()),
            model.picture_spacing,
        )

    @cached_property
    def normals(self) -> Array:
        """(V, 3) outward on the marked shape."""
        return outward_normals(self.marked.points, self.marked.cells)

    @property
    def radius(self) -> float:
        return float(rms_radius(self.marked.points))

    def depths(self, inside: Array) -> Array:
        """(V,) values that are positive `inside` (V,), and cross zero along a smooth line."""
        signs = np.where(inside, 1.0, -1.0)
        return self.mean.blurred(signs[:, None])[:, 0] if self.mean.is_surface else signs
