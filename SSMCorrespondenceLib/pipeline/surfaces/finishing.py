"""From optimised landmarks to a member: the asked-for points, on the exact surface, measured."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...correspond.atlas import Atlas
from ...correspond.lattice import Lattice
from ...correspond.untangle import untangled
from ...geometry.closest import closest_spots
from ...geometry.connectivity import neighbour_average
from ...geometry.measures import lengths, rms_log_stretch
from ...geometry.terrain import Spots
from ...map.sliding import Sliding
from ...model import Member
from ...model.measures import measures_by_structure
from ...options import BASELINES, Options
from ...prepare.fidelity import fidelity
from ...shapes import Array, Cells
from ...shapes.channels import DIRECTION, POSITION
from .preparing import Prepared
from .starting import Seat, seated

_BRIDGED = "Some points bridge nooks or gaps that they could not follow without folding."


@dataclass(frozen=True, eq=False)
class Layout:
    """The model's points as `spots` on an atlas's lattice, and their own `cells` (T, 3).

    Without spots they are the lattice's own points. `structures` (P,) says whose each piece is.
    """

    atlas: Atlas
    cells: Array
    spots: Spots | None
    structures: Array

    @cached_property
    def point_structures(self) -> Array:
        """(N,) the structure of each of the model's points."""
        own = self.structures[self.atlas.parts]
        return own if self.spots is None else own[self.atlas.cells[self.spots.triangle, 0]]

    @cached_property
    def _mean(self) -> Array:
        mean = self.atlas.mean
        return (
            mean
            if self.spots is None
            else self.spots.blend(self.atlas.cells, mean).astype(mean.dtype)
        )

    @cached_property
    def lattice(self) -> Lattice:
        return (
            self.atlas.lattice
            if self.spots is None
            else Lattice(self._mean[:, POSITION], self.cells)
        )

    def placed(self, seat: Seat, guarded: bool) -> Sliding:
        """The model's points on one subject, untangled if `guarded`."""
        placement = seated([replace(seat, sphere=None)])
        if guarded:
            placement = untangled(placement, self.atlas.lattice, self.atlas.rest)
        if self.spots is None:
            return placement
        placement = placement.carried(self.atlas.cells, self.spots)
        rest = self.lattice.strain.rest_shape(self._mean[None])
        return untangled(placement, self.lattice, rest) if guarded else placement


def finished(task: tuple[Prepared, Seat], layout: Layout, options: Options) -> Member:
    subject, seat = task
    guarded = options.guards and options.method not in BASELINES
    values = layout.placed(seat, guarded).values[0].astype(float)
    lifted = guarded and _lift_folds(values, layout)
    notes = (*subject.notes, _BRIDGED) if lifted or seat.wrapped else subject.notes
    frame = seat.patch.frame
    values[:, POSITION] = frame.inverse()(values[:, POSITION])
    values[:, DIRECTION] = values[:, DIRECTION] @ frame.turn.T * (-1 if frame.mirrored else 1)
    reach = layout.atlas.lattice.spacing / frame.scale
    points, folds = _on_exact_surface(values, subject, layout, reach)
    outward = layout.cells[:, ::-1] if frame.mirrored else layout.cells
    by_structure = {}
    for number, (name, original) in enumerate(subject.originals.items()):
        cells = outward[layout.point_structures[outward[:, 0]] == number]
        closed = not np.isin(cells, layout.lattice.on_rim).any()
        by_structure[name] = fidelity(original, subject.exact[number], points, cells, closed)
    measures = {
        **measures_by_structure(by_structure),
        "distortion": rms_log_stretch(points, layout.lattice.mean, Cells(layout.cells).edges),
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
        corners = np.unique(layout.cells[layout.lattice.strain.folded(values[None])[0]])
        if not len(corners):
            return done > 0
        values[corners] = neighbour_average(layout.cells)[corners] @ values
    return rounds > 0


def _on_exact_surface(
    values: Array, subject: Prepared, layout: Layout, reach: float
) -> tuple[Array, int]:
    """Points within `reach` mm step onto the surface as it was given, unless that folds them."""
    strain, slid = layout.lattice.strain, values[:, POSITION].copy()
    tolerated = strain.folded(values[None])[0]
    feet = slid.copy()
    for number, surface in enumerate(subject.exact):
        own = layout.point_structures == number
        feet[own] = closest_spots(surface.vertices, surface.triangles, slid[own]).blend(
            surface.triangles, surface.vertices
        )
    stepping = lengths(feet - slid) < reach
    while True:
        values[:, POSITION] = np.where(stepping[:, None], feet, slid)
        folded = strain.folded(values[None])[0]
        if not (folded & ~tolerated).any():
            return values[:, POSITION], int(folded.sum())
        stepping[layout.cells[folded & ~tolerated]] = False
