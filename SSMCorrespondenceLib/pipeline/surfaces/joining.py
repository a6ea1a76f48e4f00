"""One more surface brought into a correspondence that stays as it is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...correspond.atlas import Atlas
from ...errors import Problem
from ...geometry.similarity import Similarity
from ...geometry.terrain import Spots
from ...model import Member, ShapeModel
from ...options import Options
from ...prepare.newcomer_pose import Exemplars, pose_newcomer
from ...prepare.patch import Patch
from ...prepare.pose import CLOUD_SIZE
from ...prepare.pose_prior import PosePrior
from ...prepare.shared_topology import Topology
from ...prepare.sides import stated_of
from ...shapes import Array
from ..reading import Opened
from .finishing import Layout, finished
from .preparing import Prepared, lacking, surveyed
from .starting import at_closest, on_surface, seated

_ATLAS = "atlas/"
# A newcomer is compared with at most so many members, to find an earlier scan of itself.
_MOST_MEMBERS = 200


@dataclass(frozen=True, eq=False)
class Frozen:
    """All that a newcomer needs of a cohort."""

    layout: Layout
    topology: Topology
    prior: PosePrior
    side: str | None
    members: Exemplars | None = None

    @cached_property
    def reference(self) -> Patch:
        """The mean, with structures as its parts, as a subject has them before it is posed."""
        template = self.layout.atlas.template
        return replace(template, parts=self.layout.structures[template.parts])

    def with_members(self, members: Sequence[Member]) -> Frozen:
        """Lets a newcomer be compared with members, whose points are those of the layout."""
        layout, some = self.layout, members[:: -(-len(members) // _MOST_MEMBERS) or 1]
        mean = layout.lattice.mean.astype(float)
        # Too few points do not show a member's oddities.
        if not some or len(mean) < CLOUD_SIZE // 2:
            return self
        shapes = [Similarity.between(e.points, mean, mirrored=e.mirrored)(e.points) for e in some]
        found = Exemplars.of(np.array(shapes), layout.cells, layout.point_structures)
        return replace(self, members=found)

    def record(self) -> dict[str, Any]:
        topology = asdict(self.topology) | {"pieces": list(self.topology.pieces)}
        return {"topology": topology, "pose_prior": self.prior.record(), "side": self.side}

    def attachments(self) -> dict[str, Array]:
        arrays = self.layout.atlas.arrays() | {"structures": self.layout.structures}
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
            Layout(Atlas.from_arrays(arrays), model.cells.triangles, spots, arrays["structures"]),
            Topology(tuple(topology["pieces"]), topology["rims"], topology["handles"]),
            PosePrior.of(model.record),
            model.record["side"],
        ).with_members(model.members)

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
    pose, choice = pose_newcomer(
        subject.patch,
        frozen.reference.cloud,
        frozen.members,
        frozen.prior,
        stated_of(subject.side, frozen.side, options),
        options.mirror == "auto",
    )
    patch = subject.patch.moved(pose).with_pieces_as_parts(frozen.reference)
    seat = (at_closest if options.method == "closest" else on_surface)(patch, atlas.template)
    placement = atlas.slide(seated([seat]), patch.landmarks, options)
    seat = replace(seat, spots=placement.own_spots()[0])
    return finished((subject.posed(choice), seat), frozen.layout, options)
