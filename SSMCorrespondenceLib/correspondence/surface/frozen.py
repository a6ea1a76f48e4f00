"""A finished cohort of surfaces: what its model file keeps, and how a new subject starts on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...geometry.similarity import Similarity
from ...geometry.walker import BarycentricPoints
from ...geometry.welding import Welding
from ...options import Options
from ...preprocess.pose.articulation import articulated
from ...preprocess.pose.new_surface import Exemplars, pose_new_subject
from ...preprocess.pose.prior import PosePrior
from ...preprocess.pose.sides import stated_pose
from ...preprocess.pose.stated import NOT_USED
from ...preprocess.pose.tuning import CLOUD_SIZE
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.openings import places_of
from ...preprocess.surface.shared_topology import Topology
from ...shapes import Array, Cells
from ...shapes.channels import POSITION
from ...shapes.member import Member
from ...shapes.record import BuildRecord
from ..cost import Atlas
from ..domain import Resampled
from . import tuning
from .boundary import opening_constraints
from .free_start import start_free
from .initial import place_points
from .layout import Layout
from .preparation import PreparedSurface
from .resampling import resample
from .skin import Skin
from .sliding import SurfacePoints
from .template import REST_SHAPE, STRAIN_WEIGHT

_PREFIX = "atlas/"


@dataclass(frozen=True, eq=False)
class FrozenSurfaces:
    """The surfaces' `Frozen`. All subjects were brought to one `side`, if it is known."""

    layout: Layout
    shared: Topology
    prior: PosePrior
    side: str | None
    exemplars: Exemplars | None = None

    @property
    def structure_count(self) -> int:
        return len(self.shared.pieces)

    @property
    def cells(self) -> Cells:
        return self.layout.model_cells

    @property
    def atlas(self) -> Atlas:
        return self.layout.atlas

    @cached_property
    def mean_mesh(self) -> FeatureMesh:
        """The mean on the working points. Its parts are pieces."""
        layout, anchors = self.layout, self.atlas.anchors
        landmarks = anchors if len(anchors) else None
        mean, welding = self.atlas.mean.copy(), layout.working_welding
        if welding:
            mean[:, POSITION] = welding.tied(mean[:, POSITION])
        return FeatureMesh.template(mean, layout.working_cells, layout.parts, landmarks, welding)

    @cached_property
    def reference(self) -> FeatureMesh:
        """The mean with structures as its parts, as a subject has them before it is posed."""
        return replace(self.mean_mesh, parts=self.layout.structures[self.layout.parts])

    @cached_property
    def skin(self) -> Skin:
        return self.layout.consensus or Skin.of(self.mean_mesh)

    def with_exemplars(self, members: Sequence[Member]) -> FrozenSurfaces:
        """Lets a new subject's pose be compared with the members' as well as with the mean."""
        some = members[:: -(-len(members) // tuning.MOST_EXEMPLARS) or 1]
        layout, mean = self.layout, self.layout.template.mean.astype(float)
        # Too few points do not show what is particular to a member.
        if not some or len(mean) < CLOUD_SIZE // 2:
            return self
        ties = layout.welding.ties if layout.welding else slice(None)
        pairs = ((each.points[ties], each.mirrored) for each in some)
        shapes = [Similarity.between(own, mean, mirrored=side)(own) for own, side in pairs]
        found = Exemplars.of(np.array(shapes), layout.cells, layout.point_structures)
        return replace(self, exemplars=found)

    def record(self) -> BuildRecord:
        topology = self.shared
        return {
            "topology": {
                "pieces": list(topology.pieces),
                "rims": topology.boundary_loops,
                "handles": topology.handles,
            },
            "pose_prior": self.prior.record(),
            "side": self.side,
        }

    def attachments(self) -> dict[str, Array]:
        layout = self.layout
        arrays = self.atlas.arrays("anchors")
        arrays |= {"cells": layout.working_cells, "parts": layout.parts}
        arrays |= {"structures": layout.structures}
        if locations := layout.locations:
            arrays |= {"spot_triangles": locations.triangle, "spot_weights": locations.weights}
        if self.layout.consensus:
            arrays |= self.layout.consensus.arrays()
        if layout.working_welding:
            arrays["ties"] = layout.working_welding.ties
        return {_PREFIX + name: array for name, array in arrays.items()}

    @classmethod
    def load(
        cls, record: BuildRecord, attachments: Mapping[str, Array], cells: Cells
    ) -> FrozenSurfaces:
        arrays = {name.removeprefix(_PREFIX): array for name, array in attachments.items()}
        locations = None
        if "spot_weights" in arrays:
            locations = BarycentricPoints(arrays["spot_triangles"], arrays["spot_weights"])
        intricate, anchors = "skin/cells" in arrays, arrays["anchors"]
        working = welding = None
        if "ties" in arrays:
            working = Welding(arrays["cells"], arrays["parts"], arrays["ties"])
            welding = Welding.of(cells.triangles, cells.sides) if locations else working
        layout = Layout(
            Atlas.from_arrays(arrays, "anchors", (REST_SHAPE, STRAIN_WEIGHT)),
            arrays["cells"],
            arrays["parts"],
            arrays["structures"],
            welding.cells if welding else cells.triangles,
            locations,
            Skin.from_arrays(arrays, anchors if len(anchors) else None) if intricate else None,
            working,
            welding,
        )
        stored = record["topology"]
        topology = Topology(
            tuple(stored["pieces"]), stored["rims"], stored["handles"], intricate, bool(welding)
        )
        return cls(layout, topology, PosePrior.of(record), record["side"])

    def precompute(self) -> None:
        _ = (
            self.reference,
            self.layout.template,
            self.layout.working_template.smoother,
            self.skin.warp,
        )

    def start(self, subjects: Sequence[PreparedSurface], options: Options) -> NewSurface:
        (subject,) = subjects
        return NewSurface(subject, self, options)


class NewSurface:
    """One posed surface with the frozen mean registered onto it: the surfaces' `FittingStart`."""

    def __init__(self, subject: PreparedSurface, frozen: FrozenSurfaces, options: Options) -> None:
        pose, choice = pose_new_subject(
            subject.feature_mesh,
            frozen.reference.cloud,
            frozen.exemplars,
            frozen.prior,
            stated_pose(subject.side, frozen.side, options),
            options.mirror == "auto",
        )
        choice = choice.doubting(*[NOT_USED] * bool(subject.pose_like))
        subject = subject.posed(pose, choice).with_openings(places_of(frozen.mean_mesh.openings))
        mesh = subject.feature_mesh
        if not frozen.shared.by_consensus:
            mesh = mesh.with_pieces_as_parts(frozen.reference)
        if not frozen.shared.touching:
            mesh = articulated(mesh, frozen.mean_mesh)
        self._subject, self._initial = subject, start_free(mesh, frozen.skin, options)
        self._layout, self._options = frozen.layout, options
        self.placement = place_points([self._initial])
        self.template, self.landmarks = frozen.layout.working_template, [mesh.landmarks]
        points = self.placement.values[..., POSITION]
        self.constraints = opening_constraints([mesh], points, self.template.cells)

    def observe(self, placement: SurfacePoints) -> None:
        """The paths of points on surfaces are not recorded."""

    def finish(self, placement: SurfacePoints) -> list[Resampled]:
        initial = replace(self._initial, locations=placement.own_locations()[0])
        return [resample((self._subject, initial), self._layout, self._options)]
