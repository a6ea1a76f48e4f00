"""From optimised landmarks to a member: the asked-for points, on the exact surface, measured."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.connectivity import neighbour_average
from ...geometry.measures import lengths, rms_log_stretch
from ...geometry.walker import BarycentricPoints
from ...model import Member
from ...options import BASELINES, Options
from ...preprocess.surface.fidelity import fidelity
from ...shapes import Array, Cells
from ...shapes.channels import DIRECTION, POSITION
from ...shapes.member_measures import measures_by_structure
from ..atlas import Atlas
from .preparation import Prepared
from .sliding import SurfacePoints
from .start import InitialCorrespondence, place_points
from .template import TemplateMesh
from .untangle import untangled

_BRIDGED = "Some points bridge nooks or gaps that they could not follow without folding."


@dataclass(frozen=True, eq=False)
class Layout:
    """The model's points as `locations` on an atlas's lattice, and their own `cells` (T, 3).

    Without spots they are the lattice's own points. `structures` (P,) says whose each piece is.
    """

    atlas: Atlas
    cells: Array
    locations: BarycentricPoints | None
    structures: Array

    @cached_property
    def point_structures(self) -> Array:
        """(N,) the structure of each of the model's points."""
        own = self.structures[self.atlas.parts]
        return own if self.locations is None else own[self.atlas.cells[self.locations.triangle, 0]]

    @cached_property
    def _mean(self) -> Array:
        mean = self.atlas.mean
        return (
            mean
            if self.locations is None
            else self.locations.interpolate(self.atlas.cells, mean).astype(mean.dtype)
        )

    @cached_property
    def template_mesh(self) -> TemplateMesh:
        return (
            self.atlas.template_mesh
            if self.locations is None
            else TemplateMesh(self._mean[:, POSITION], self.cells)
        )

    def placed(self, initial: InitialCorrespondence, guarded: bool) -> SurfacePoints:
        """The model's points on one subject, untangled if `guarded`."""
        placement = place_points([replace(initial, sphere=None)])
        if guarded:
            placement = untangled(placement, self.atlas.template_mesh, self.atlas.rest)
        if self.locations is None:
            return placement
        placement = placement.carried(self.atlas.cells, self.locations)
        rest = self.template_mesh.strain.rest_shape(self._mean[None])
        return untangled(placement, self.template_mesh, rest) if guarded else placement


def finished(
    task: tuple[Prepared, InitialCorrespondence], layout: Layout, options: Options
) -> Member:
    subject, initial = task
    guarded = options.guards and options.method not in BASELINES
    values = layout.placed(initial, guarded).values[0].astype(float)
    lifted = guarded and _lift_folds(values, layout)
    notes = (*subject.notes, _BRIDGED) if lifted or initial.wrapped else subject.notes
    frame = initial.feature_mesh.frame
    values[:, POSITION] = frame.inverse()(values[:, POSITION])
    values[:, DIRECTION] = values[:, DIRECTION] @ frame.rotation.T * (-1 if frame.mirrored else 1)
    reach = layout.atlas.template_mesh.spacing / frame.scale
    points, folds = _on_exact_surface(values, subject, layout, reach)
    outward = layout.cells[:, ::-1] if frame.mirrored else layout.cells
    by_structure = {}
    for number, (name, original) in enumerate(subject.originals.items()):
        cells = outward[layout.point_structures[outward[:, 0]] == number]
        closed = not np.isin(cells, layout.template_mesh.on_boundary).any()
        by_structure[name] = fidelity(original, subject.exact[number], points, cells, closed)
    measures = {
        **measures_by_structure(by_structure),
        "distortion": rms_log_stretch(points, layout.template_mesh.mean, Cells(layout.cells).edges),
        "folds": folds,
        "pose_margin": subject.pose_margin,
    }
    return Member(
        "", points, frame.mirrored, measures=measures, notes=notes, warnings=subject.warnings
    )


def _lift_folds(values: Array, layout: Layout) -> bool:
    """Smooth away, off the surface, the folds that no sliding undid. True if there were any."""
    # With fewer points than the lattice has, a fold comes from their coarseness, not from a nook.
    rounds = 40 if len(layout.cells) >= len(layout.atlas.cells) else 0
    for done in range(rounds):
        corners = np.unique(layout.cells[layout.template_mesh.strain.folded(values[None])[0]])
        if not len(corners):
            return done > 0
        values[corners] = neighbour_average(layout.cells)[corners] @ values
    return rounds > 0


def _on_exact_surface(
    values: Array, subject: Prepared, layout: Layout, reach: float
) -> tuple[Array, int]:
    """Points within `reach` mm step onto the surface as it was given, unless that folds them."""
    strain, slid = layout.template_mesh.strain, values[:, POSITION].copy()
    tolerated = strain.folded(values[None])[0]
    feet = slid.copy()
    for number, surface in enumerate(subject.exact):
        own = layout.point_structures == number
        feet[own] = locate_closest(surface.vertices, surface.triangles, slid[own]).interpolate(
            surface.triangles, surface.vertices
        )
    stepping = lengths(feet - slid) < reach
    while True:
        values[:, POSITION] = np.where(stepping[:, None], feet, slid)
        folded = strain.folded(values[None])[0]
        if not (folded & ~tolerated).any():
            return values[:, POSITION], int(folded.sum())
        stepping[layout.cells[folded & ~tolerated]] = False
