"""From an opened subject to a repaired mesh with features, ready to be posed."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...options import Options
from ...preprocess.appearance import appearance_features
from ...preprocess.pose.choice import Choice
from ...preprocess.reading import OpenedSubject
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.fidelity import Original
from ...preprocess.surface.repair import repair_topology
from ...preprocess.surface.shared_topology import Topology
from ...preprocess.surface.survey import Survey, join_surfaces
from ...shapes import Surface


@dataclass(frozen=True, eq=False)
class PreparedSurface:
    """A repaired subject: its `feature_mesh`, and what was done to it.

    For each structure, `exact` is the surface of its kept pieces in the subject's own mm, and
    `originals` holds it as it was given, by name.
    """

    feature_mesh: FeatureMesh
    exact: tuple[Surface, ...]
    originals: dict[str, Original]
    side: str | None
    conforms: bool
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    pose_margin: float = 0.0

    @classmethod
    def of(
        cls, opened: OpenedSubject, found: Survey, topology: Topology, options: Options
    ) -> PreparedSurface:
        mended = repair_topology(found, topology)
        structures = [piece.structure for piece in mended.pieces]
        surface = join_surfaces(mended.meshes)
        feature_mesh = FeatureMesh.of(surface, structures, opened.subject.landmarks)
        if scan := opened.scan(options):
            feature_mesh = feature_mesh.extended(
                appearance_features(scan, surface.vertices, feature_mesh.trends)
            )
        elif options.curvature_cost:
            feature_mesh = feature_mesh.extended(surface.vertices[:, :0])
        return cls(
            feature_mesh,
            tuple(
                join_surfaces([piece.exact for piece in mended.pieces if piece.structure == number])
                for number in range(len(found.structures))
            ),
            {each.name: each.original for each in found.structures},
            opened.subject.side,
            mended.conforms,
            mended.notes,
            mended.warnings,
        )

    def posed(self, choice: Choice) -> PreparedSurface:
        return replace(self, warnings=(*self.warnings, *choice.doubts), pose_margin=choice.margin)
