"""One more surface brought into a correspondence that stays as it is."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from ...correspond.atlas import Atlas
from ...errors import Problem
from ...geometry.terrain import Spots
from ...model import Member, ShapeModel
from ...options import Options
from ...prepare.orientation import Habits
from ...prepare.patch import Patch
from ...prepare.pose import search_poses
from ...prepare.repair import Topology
from ...shapes import Array
from ..reading import Opened
from .finishing import Layout, finished
from .preparing import Prepared, lacking, surveyed
from .starting import at_closest, on_surface, seated

_ATLAS = "atlas/"


@dataclass(frozen=True, eq=False)
class Frozen:
    """All that a newcomer needs of a cohort. `structures` (P,) says whose each piece is."""

    layout: Layout
    structures: Array
    topology: Topology
    habits: Habits
    side: str | None

    @cached_property
    def reference(self) -> Patch:
        """The mean, with structures as its parts, as a subject has them before it is posed."""
        template = self.layout.atlas.template
        return replace(template, parts=self.structures[template.parts])

    def record(self) -> dict[str, Any]:
        topology = asdict(self.topology) | {"pieces": list(self.topology.pieces)}
        return {"topology": topology, "habits": asdict(self.habits), "side": self.side}

    def attachments(self) -> dict[str, Array]:
        arrays = self.layout.atlas.arrays() | {"structures": self.structures}
        if spots := self.layout.spots:
            arrays |= {"spot_triangles": spots.triangle, "spot_weights": spots.weights}
        return {_ATLAS + name: array for name, array in arrays.items()}

    @classmethod
    def of(cls, model: ShapeModel) -> Frozen:
        arrays: Mapping[str, Array] = {
            k.removeprefix(_ATLAS): v for k, v in model.attachments.items()
        }
        spots = (
            Spots(arrays["spot_triangles"], arrays["spot_weights"])
            if "spot_weights" in arrays
            else None
        )
        topology = model.record["topology"]
        return cls(
            Layout(Atlas.from_arrays(arrays), model.cells.triangles, spots),
            arrays["structures"],
            Topology(tuple(topology["pieces"]), topology["rims"], topology["handles"]),
            Habits(**model.record["habits"]),
            model.record["side"],
        )

    def ready(self) -> Frozen:
        """Work out once what every subject's task would otherwise work out again."""
        self.layout.atlas.lattice.smoother(3)
        _ = self.reference, self.layout.lattice
        return self


def joined(opened: Opened, frozen: Frozen, options: Options) -> Member | Problem:
    """The subject in correspondence. It depends on no other newcomer."""
    found = surveyed(opened, options)
    if isinstance(found, Problem):
        return found
    if problem := lacking(opened, found, frozen.topology):
        return problem
    subject = Prepared.of((opened, found), frozen.topology, options)
    atlas = frozen.layout.atlas
    matches = search_poses(
        subject.patch.cloud, frozen.reference.cloud, subject.hands(frozen.side, options)
    )
    pose = frozen.habits.choose(matches).pose
    patch = subject.patch.moved(pose).with_pieces_as_parts(frozen.reference)
    seat = (at_closest if options.method == "closest" else on_surface)(patch, atlas.template)
    placement = atlas.slide(seated([seat]), patch.landmarks, options)
    seat = replace(seat, spots=placement.own_spots()[0])
    return finished((subject, seat), frozen.layout, options)
