"""From an opened subject to a repaired mesh with features, ready to be posed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.connectivity import piece_numbers
from ...geometry.similarity import Similarity
from ...options import Options
from ...preprocess.appearance import appearance_features
from ...preprocess.pose.choice import Choice
from ...preprocess.reading import OpenedSubject
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.fidelity import Original
from ...preprocess.surface.openings import match_openings, places_of
from ...preprocess.surface.repair import (
    LACKS_OPENING,
    describe_closing,
    repair_topology,
    subdivide_caps,
)
from ...preprocess.surface.shared_topology import Topology
from ...preprocess.surface.survey import Survey, area_of, join_surfaces
from ...preprocess.surface.topology import boundary_loop_lengths, capped
from ...shapes import Array, Surface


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
    name: str = ""
    pose_like: tuple[str, Array] | None = None

    @classmethod
    def of(
        cls, opened: OpenedSubject, found: Survey, topology: Topology, options: Options
    ) -> PreparedSurface:
        mended = repair_topology(found, topology)
        structures = [piece.structure for piece in mended.pieces]
        surface = join_surfaces(mended.meshes)
        feature_mesh = FeatureMesh.of(surface, structures, opened.subject.landmarks)
        feature_mesh = replace(feature_mesh, manifold=mended.manifold)
        if scan := opened.scan(options):
            feature_mesh = feature_mesh.extended(
                appearance_features(scan, surface.vertices, feature_mesh.trends, options.spacing)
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
            name=opened.subject.name,
            pose_like=opened.subject.pose_like,
        )

    def posed(self, pose: Similarity, choice: Choice) -> PreparedSurface:
        moved = replace(self, feature_mesh=self.feature_mesh.moved(pose), pose_margin=choice.margin)
        return moved.doubted(*choice.doubts)

    def doubted(self, *warnings: str) -> PreparedSurface:
        return replace(self, warnings=tuple(dict.fromkeys((*self.warnings, *warnings))))

    def with_openings(self, usual: Array) -> PreparedSurface:
        """The posed subject, with its holes closed unless at the `usual` (R, 4) places."""
        mesh = self.feature_mesh
        places = places_of(mesh.openings)
        kept = [number for _, number in match_openings(usual, places)]
        subject = self
        if len(kept) < len(usual) and mesh.manifold:
            subject = replace(self.doubted(LACKS_OPENING), conforms=False)
        if not len(holes := np.setdiff1d(np.arange(len(places)), kept)):
            return subject
        surface, scale = Surface(mesh.vertices, mesh.triangles), mesh.frame.scale
        perimeters = boundary_loop_lengths(surface)[holes] / scale
        is_warning, sentence = describe_closing(perimeters.tolist(), area_of(surface) / scale**2)
        closed = subdivide_caps(capped(surface, holes))
        pieces = piece_numbers(closed.triangles)
        parts = mesh.parts[np.unique(pieces, return_index=True)[1]][pieces]
        subject = replace(
            subject, feature_mesh=mesh.remeshed(closed.vertices, closed.triangles, parts)
        )
        if is_warning:
            return subject.doubted(sentence)
        return replace(subject, notes=(*subject.notes, sentence))
