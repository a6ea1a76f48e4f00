"""One structure of one subject, as the search for the common extent needs it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.measures import lengths
from ...geometry.sampling import nearest
from ...geometry.similarity import Similarity
from ...shapes import Array, Surface
from ..surface.survey import SurveyedStructure, join_surfaces
from . import tuning
from .cuts import Cut
from .mesh import Mesh
from .overlap import Part


@dataclass(frozen=True, eq=False)
class Specimen:
    """A working `surface` in LPS mm, with its `cuts` and its `thickness`: volume over area."""

    surface: Surface
    cuts: tuple[Cut, ...]
    thickness: float

    @classmethod
    def of(cls, own: SurveyedStructure) -> Specimen:
        surface = join_surfaces([each.working for each in own.pieces])
        volume, area = np.sum([(abs(each.volume), each.area) for each in own.pieces], 0)
        # A flat sheet has no volume.
        return cls(surface, own.cuts, float(volume / area + 1e-6 * np.sqrt(area)))

    @cached_property
    def mesh(self) -> Mesh:
        return Mesh(self.surface)

    @cached_property
    def part(self) -> Part:
        return Part.of(self.mesh, self.cuts, self.thickness)

    def moved(self, pose: Similarity) -> Specimen:
        surface = Surface(pose(self.surface.vertices), self.surface.triangles)
        cuts = tuple(each.moved(pose) for each in self.cuts)
        return Specimen(surface, cuts, self.thickness * pose.scale)

    def beyond(self, level: Cut) -> Array:
        """(V,) what a `level` takes off: nothing, if the limb that it is meant for ends sooner."""
        gone = level.beyond(self.mesh)
        if gone.any() and (cut := self._nearest_cut(level)) and not self._touches(cut, gone):
            crossing = self.mesh.vertices[self.mesh.outline(gone)].mean(0)
            if _distance(level, cut.centre) < _distance(level, crossing):
                return np.zeros_like(gone)
        return gone

    def cuts_at(self, level: Cut) -> list[Cut]:
        """Its own cuts of the end that a `level` crosses, or else the one that falls short."""
        if (gone := self.beyond(level)).any():
            return [each for each in self.cuts if self._touches(each, gone)]
        return [cut] if (cut := self._nearest_cut(level)) else []

    def excess(self, level: Cut) -> float:
        """Mm by which the middle of its end, cut or natural, lies beyond a `level`."""
        if cuts := self.cuts_at(level):
            return float(np.mean([level.heights(each.centre) for each in cuts]))
        return float(level.heights(self.mesh.vertices[self.beyond(level)]).max(initial=0))

    def clearance(self, level: Cut) -> float:
        """Mm by which a `level` could move outwards and still take off all of the cut face."""
        margin = tuning.CLEARANCE_EDGES * self.mesh.edge
        rooms = [
            level.heights(each.rim).min() - each.depth - margin for each in self.cuts_at(level)
        ]
        return float(min(rooms, default=self.excess(level) - margin))

    def _nearest_cut(self, level: Cut) -> Cut | None:
        facing = [each for each in self.cuts if each.normal @ level.normal > tuning.FACING]
        return min(facing, key=lambda each: _distance(level, each.centre), default=None)

    def _touches(self, cut: Cut, marked: Array) -> bool:
        """Whether any of a cut's rim is among the (V,) `marked` vertices."""
        return bool(marked[nearest(cut.rim - cut.centre, self.mesh.vertices - cut.centre)].any())


def _distance(level: Cut, point: Array) -> float:
    """Mm from the middle of a level. Those along the limb count less than those to its side."""
    along = (1 - tuning.ALONG_LIMB) * level.heights(point) * level.normal
    return float(lengths(point - level.centre - along))
