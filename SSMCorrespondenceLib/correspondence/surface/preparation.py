"""From an opened subject to a repaired, posed patch."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...errors import InputError, Problem
from ...options import SURFACE_POINTS, Options
from ...preprocess.appearance import appearance_features
from ...preprocess.pose.choice import Choice
from ...preprocess.reading import OpenedSubject
from ...preprocess.surface.feature_mesh import FeatureMesh
from ...preprocess.surface.fidelity import Original
from ...preprocess.surface.repair import repaired
from ...preprocess.surface.shared_topology import Topology
from ...preprocess.surface.survey import Survey, survey, united
from ...shapes import Contour, Surface
from ...wording import about, counted


def surveyed(opened: OpenedSubject, options: Options) -> Survey | Problem:
    try:
        structures = [each for each in opened.structures(options) if not isinstance(each, Contour)]
        return survey(structures, options.points or SURFACE_POINTS, opened.structure_names(options))
    except InputError as error:
        return opened.problem(*error.problems[0][1:])


def lacking(opened: OpenedSubject, found: Survey, topology: Topology) -> Problem | None:
    """The problem of a subject without a piece that the cohort shares."""
    if not (missing := topology.missing_pieces(found)):
        return None
    causes = (
        about(name, f"It lacks {counted(count, 'separate piece')} that most subjects have.")
        for name, count in missing.items()
    )
    remedy = "If its pieces are fused, give each its own label and use --separate."
    return opened.problem(" ".join(causes), remedy)


@dataclass(frozen=True, eq=False)
class Prepared:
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
        cls, subject: tuple[OpenedSubject, Survey], topology: Topology, options: Options
    ) -> Prepared:
        opened, found = subject
        mended = repaired(found, topology)
        structures = [piece.structure for piece in mended.pieces]
        surface = united(mended.meshes)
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
                united([piece.exact for piece in mended.pieces if piece.structure == number])
                for number in range(len(found.structures))
            ),
            {each.name: each.original for each in found.structures},
            opened.subject.side,
            mended.conforms,
            mended.notes,
            mended.warnings,
        )

    def posed(self, choice: Choice) -> Prepared:
        return replace(self, warnings=(*self.warnings, *choice.doubts), pose_margin=choice.margin)
