"""What a cohort of surfaces needs before, between and after the stages of its optimisation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...options import SURFACE_POINTS, Options
from ...preprocess.pose.articulation import articulated
from ...preprocess.surface.openings import places_of, shared_openings
from ...preprocess.surface.shared_topology import Topology
from ...runtime.threads import in_blocks
from ...runtime.workers import Workers
from ...shapes import Array
from ...shapes.channels import DIRECTION, POSITION
from ...shapes.record import BuildRecord
from ..cost import Atlas
from ..descent import Schedule
from ..domain import Resampled
from ..terms import Alignment
from . import tuning
from .boundary import opening_constraints
from .frozen import FrozenSurfaces
from .initial import place_points
from .layout import Layout
from .posing import pose_cohort
from .preparation import PreparedSurface
from .resampling import resample
from .sliding import SurfacePoints
from .sphere_start import off_sphere
from .spreading import needed_points, spread_points
from .start import start_cohort
from .template import TemplateMesh

_MISFIT = "It matches the others poorly in every pose that was tried; check its shape and side."
_MORE_POINTS = " The model has {:,} points, because {:,} could not follow its thin parts."


class SurfaceCohort:
    """Posed surfaces with a first correspondence: the surfaces' `GroupwiseStart`."""

    def __init__(
        self,
        subjects: Sequence[PreparedSurface],
        topology: Topology,
        options: Options,
        workers: Workers,
    ) -> None:
        self._options = options
        needed = needed_points([each.feature_mesh for each in subjects], topology)
        self._points, (fewest, most) = options.points or needed, tuning.WORKING_POINTS
        self._working_points = most if topology.intricate else min(max(self._points, fewest), most)
        orientation, typical, self._side = pose_cohort(subjects, options, workers)
        self._prior = orientation.prior
        subjects = list(
            map(PreparedSurface.posed, subjects, orientation.poses, orientation.choices)
        )
        if topology.boundary_loops:
            usual = shared_openings([places_of(each.feature_mesh.openings) for each in subjects])
            subjects = [each.with_openings(usual) for each in subjects]
            topology = replace(topology, boundary_loops=len(usual))
            typical = max([typical, *range(len(subjects))], key=lambda n: subjects[n].conforms)
        self._subjects, self._topology = subjects, topology
        meshes, reference = [each.feature_mesh for each in subjects], subjects[typical].feature_mesh
        if not topology.by_consensus:
            meshes = [each.with_pieces_as_parts(reference) for each in meshes]
        self._structures = reference.parts[np.unique(meshes[typical].parts, return_index=True)[1]]
        if meshes[typical].parts.any() and not topology.touching:
            meshes = workers.map(
                "Straightening", partial(articulated, template=meshes[typical]), meshes
            )
        self._start = start_cohort(
            meshes, meshes[typical], topology, options, self._working_points, workers
        )
        self._meshes, self.landmarks = meshes, [each.landmarks for each in meshes]
        self.placement = place_points(self._start.initials)
        self.template = TemplateMesh(
            _mean(self.placement), self._start.cells, topology.by_consensus, self._start.welding
        )
        points = self.placement.values[..., POSITION]
        self.constraints = opening_constraints(meshes, points, self._start.cells)

    @property
    def schedules(self) -> Sequence[Schedule]:
        if self._start.domain == "sphere":
            return tuning.ON_SPHERES, tuning.AFTER_SPHERES
        return (tuning.ON_SKINS if self._topology.by_consensus else tuning.FREE,)

    def observe(self, placement: SurfacePoints) -> None:
        """The paths of points on surfaces are not recorded."""

    def refine(
        self, placement: SurfacePoints, template: TemplateMesh
    ) -> tuple[SurfacePoints, TemplateMesh]:
        # Points that are even on the sphere are not even on the shape, which is known only now.
        locations, cells, _ = spread_points(_mean(placement), template.cells, self._working_points)
        meshes, values = self._meshes, placement.carried(template.cells, locations).values
        blocks = in_blocks(lambda s: list(map(off_sphere, meshes[s], values[s])), *values.shape[:2])
        self._start = replace(self._start, initials=[each for own in blocks for each in own])
        placement = place_points(self._start.initials)
        return placement, TemplateMesh(_mean(placement), cells)

    def finish(
        self, placement: SurfacePoints, template: TemplateMesh, atlas: Atlas, workers: Workers
    ) -> tuple[FrozenSurfaces, list[Resampled], BuildRecord]:
        start, misfits = self._start, _misfits(placement.values)
        parts = np.zeros(len(atlas.mean), int) if start.domain == "sphere" else start.parts
        cells, welding = template.cells, start.welding
        layout = Layout(
            atlas, cells, parts, self._structures, cells, None, start.consensus, welding, welding
        ).with_points(self._points)
        tasks = [
            (subject.doubted(*[_MISFIT] * misfit), replace(initial, locations=own))
            for subject, misfit, initial, own in zip(
                self._subjects,
                misfits,
                start.initials,
                placement.own_locations(),
                strict=True,
            )
        ]
        reason = start.reason
        if not self._options.points and self._points > SURFACE_POINTS:
            reason += _MORE_POINTS.format(self._points, SURFACE_POINTS)
        work = partial(resample, layout=layout, options=self._options)
        return (
            FrozenSurfaces(layout, self._topology, self._prior, self._side),
            workers.map("Finishing", work, tasks),
            {"domain": start.domain, "reason": reason},
        )


def _mean(placement: SurfacePoints) -> Array:
    """(N, C) of the aligned subjects."""
    return Alignment(placement.values)(placement.values).mean(0)


def _misfits(values: Array) -> list[bool]:
    """For each subject, whether its normals differ far more than usual from the cohort's."""
    normals = Alignment(values)(values)[..., DIRECTION]
    variances = ((normals - np.median(normals, 0)) ** 2).sum(2).mean(1)
    logs = np.log(variances + tuning.NORMAL_AGREEMENT**2)
    middle = np.median(logs)
    deviation = np.median(np.abs(logs - middle))
    margin = max(np.log(tuning.MISFIT_RATIO), tuning.MISFIT_DEVIATIONS * deviation)
    return [bool(each) for each in logs > middle + margin]
