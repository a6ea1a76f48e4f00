"""Surfaces, as the engine sees them. `correspondence.domain.Domain` describes each member."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ...errors import Problem
from ...options import SURFACE_POINTS, Options
from ...preprocess.extent.limits import Extent
from ...preprocess.extent.trimming import trim_cohort
from ...preprocess.reading import OpenedSubject
from ...preprocess.surface.shared_topology import Topology
from ...preprocess.surface.survey import Survey, mostly_touching, survey
from ...runtime.workers import Workers
from ...shapes import Array, Cells, Contour
from ...shapes.member import Member
from ...shapes.record import BuildRecord
from ...wording import about, counted
from ..descent import Schedule
from . import tuning
from .frozen import FrozenSurfaces
from .groupwise import SurfaceCohort
from .preparation import PreparedSurface
from .start import sphere_obstacle


class SurfaceDomain:
    kind, record_key = "surface", "topology"
    survey_stage, prepare_stage = "Surfacing", "Repairing"
    caches_surveys, batch = True, 1

    def survey(self, opened: OpenedSubject, options: Options) -> Survey:
        structures = [each for each in opened.structures(options) if not isinstance(each, Contour)]
        points, names = options.points or SURFACE_POINTS, opened.structure_names(options)
        return survey(
            structures, points, names, may_touch=not options.align_each, may_trim=options.trim
        )

    def trim(
        self, surveys: Mapping[OpenedSubject, Survey], options: Options, workers: Workers
    ) -> tuple[Extent, list[Survey | Problem]]:
        # Structures that touch end against each other, and trimming one would tear them apart.
        if mostly_touching(surveys.values()):
            options = replace(options, trim=False)
        return trim_cohort(surveys, options, workers)

    def agree(self, surveys: Sequence[Survey], options: Options) -> Topology:
        return Topology.shared_by(surveys)

    def check_options(self, shared: Topology, options: Options) -> None:
        sphere_obstacle(shared, options)

    def refuse(
        self, opened: OpenedSubject, survey: Survey, shared: Topology, options: Options
    ) -> Problem | None:
        if not (missing := shared.missing_pieces(survey)):
            return None
        causes = (
            about(name, f"It lacks {counted(count, 'separate piece')} that most subjects have.")
            for name, count in missing.items()
        )
        remedy = "If its pieces are fused, give each its own label and use --separate."
        return opened.problem(" ".join(causes), remedy)

    def prepare(
        self, opened: OpenedSubject, survey: Survey, shared: Topology, options: Options
    ) -> PreparedSurface:
        return PreparedSurface.of(opened, survey, shared, options)

    def start(
        self,
        subjects: Sequence[PreparedSurface],
        shared: Topology,
        options: Options,
        workers: Workers,
        master: int | None,
    ) -> SurfaceCohort:
        return SurfaceCohort(subjects, shared, options, workers)

    def fitting_schedule(self, shared: Topology) -> Schedule:
        return tuning.ON_SKINS if shared.by_consensus else tuning.FITTING

    def load(
        self,
        record: BuildRecord,
        attachments: Mapping[str, Array],
        cells: Cells,
        members: Sequence[Member],
    ) -> FrozenSurfaces:
        return FrozenSurfaces.load(record, attachments, cells).with_exemplars(members)
