"""One more surface brought into a correspondence that stays as it is."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...errors import Problem
from ...geometry.similarity import Similarity
from ...geometry.walker import BarycentricPoints
from ...model import Member, ShapeModel
from ...options import Options
from ...preprocess.pose.new_surface import Exemplars, pose_newcomer
from ...preprocess.pose.prior import PosePrior
from ...preprocess.pose.rigid_search import CLOUD_SIZE
from ...preprocess.pose.sides import stated_of
from ...preprocess.reading import OpenedSubject
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.shared_topology import Topology
from ...shapes import Array
from ..atlas import Atlas
from .preparation import Prepared, lacking, surveyed
from .resampling import Layout, finished
from .start import at_closest, on_surface, place_points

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
    def reference(self) -> FeatureMesh:
        """The mean, with structures as its parts, as a subject has them before it is posed."""
        template = self.layout.atlas.template
        return replace(template, parts=self.layout.structures[template.parts])

    def with_members(self, members: Sequence[Member]) -> Frozen:
        """Lets a newcomer be compared with members, whose points are those of the layout."""
        layout, some = self.layout, members[:: -(-len(members) // _MOST_MEMBERS) or 1]
        mean = layout.template_mesh.mean.astype(float)
        # Too few points do not show a member's oddities.
        if not some or len(mean) < CLOUD_SIZE // 2:
            return self
        shapes = [Similarity.between(e.points, mean, mirrored=e.mirrored)(e.points) for e in some]
        found = Exemplars.of(np.array(shapes), layout.cells, layout.point_structures)
        return replace(self, members=found)

    def record(self) -> dict[str, Any]:
        topology = {
            "pieces": list(self.topology.pieces),
            "rims": self.topology.boundary_loops,
            "handles": self.topology.handles,
        }
        return {"topology": topology, "pose_prior": self.prior.record(), "side": self.side}

    def attachments(self) -> dict[str, Array]:
        arrays = self.layout.atlas.arrays() | {"structures": self.layout.structures}
        if locations := self.layout.locations:
            arrays |= {"spot_triangles": locations.triangle, "spot_weights": locations.weights}
        return {_ATLAS + name: array for name, array in arrays.items()}

    @classmethod
    def of(cls, model: ShapeModel) -> Frozen:
        arrays: Mapping[str, Array] = {
            k.removeprefix(_ATLAS): v for k, v in model.attachments.items()
        }
        locations = (
            BarycentricPoints(arrays["spot_triangles"], arrays["spot_weights"])
            if "spot_weights" in arrays
            else None
        )
        topology = model.record["topology"]
        return cls(
            Layout(
                Atlas.from_arrays(arrays), model.cells.triangles, locations, arrays["structures"]
            ),
            Topology(tuple(topology["pieces"]), topology["rims"], topology["handles"]),
            PosePrior.of(model.record),
            model.record["side"],
        ).with_members(model.members)

    def ready(self) -> Frozen:
        """Work out once what every subject's task would otherwise work out again."""
        self.layout.atlas.template_mesh.smoother(3)
        _ = self.reference, self.layout.template_mesh
        return self


def joined(opened: OpenedSubject, frozen: Frozen, options: Options) -> Member | Problem:
    """The subject in correspondence. It depends on no other newcomer."""
    found = surveyed(opened, options)
    if isinstance(found, Problem):
        return found
    if problem := lacking(opened, found, frozen.topology):
        return problem
    subject = Prepared.of((opened, found), frozen.topology, options)
    atlas = frozen.layout.atlas
    pose, choice = pose_newcomer(
        subject.feature_mesh,
        frozen.reference.cloud,
        frozen.members,
        frozen.prior,
        stated_of(subject.side, frozen.side, options),
        options.mirror == "auto",
    )
    feature_mesh = subject.feature_mesh.moved(pose).with_pieces_as_parts(frozen.reference)
    initial = (at_closest if options.method == "closest" else on_surface)(
        feature_mesh, atlas.template
    )
    placement = atlas.slide(place_points([initial]), feature_mesh.landmarks, options)
    initial = replace(initial, locations=placement.own_locations()[0])
    return finished((subject.posed(choice), initial), frozen.layout, options)
