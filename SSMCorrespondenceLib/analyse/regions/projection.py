"""A region on one subject: interpolated between its whole's points, and put on its own surface."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...geometry.closest import locate_closest
from ...geometry.connectivity import neighbour_average
from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...geometry.similarity import rms_radius
from ...io.cohorts.structures import read_structures
from ...model import Member
from ...model.region import Region
from ...options import Options
from ...preprocess.raw_shape import raw_shape
from ...shapes import Array, Cells, Structure, Subject

# Lengths here are in spacings of the whole's points. A point moves at most this far.
_REACH = 1.0
# Opposite normals count as twice this distance, which tells the two faces of a thin plate apart.
_NORMAL_WEIGHT = 0.5
# A point that ends this near the surface has arrived. The others lie over a hole or a cleft.
_ARRIVED = 0.05
# The whole's points lie on their subject. If half are further off than this, it is another shape.
_MOST_GAP = 0.15
_STEPS, _SMOOTHING_ROUNDS = 4, 20
# The share of points that may fail to arrive without a warning.
_MOST_ADRIFT = 0.05


def region_member(
    task: tuple[Member, Subject | None], region: Region, cells: Cells, options: Options
) -> Member | InputError:
    """A member with the region's points in place of the whole's, or why there is none.

    The task is the whole member and, if the region is `projected`, the subject to read. `cells` are
    the region's, and the `options` say how to read the subject.
    """
    whole, subject = task
    # The whole's measures of fit are still judged against the whole's size.
    measures = whole.measures and {"radius_mm": float(rms_radius(whole.points)), **whole.measures}
    member = replace(whole, points=region.interpolate(whole.points), measures=measures)
    if not region.projected or subject is None:
        return member
    try:
        given = read_structures(subject, options.labels, options.separate, options.spacing)
        points, arrived = _project(whole, given, region, cells)
    except InputError as error:
        return error
    adrift = 1 - arrived.mean()
    warning = (
        f"{adrift:.0%} of the region lies over a hole or a cleft in its surface, and was filled "
        "in. Compare its mesh with the shape that was given."
    )
    warnings = member.warnings + (warning,) * bool(adrift > _MOST_ADRIFT)
    return replace(member, points=points, warnings=warnings)


def _project(
    whole: Member, given: Sequence[Structure], region: Region, cells: Cells
) -> tuple[Array, Array]:
    """The region's (N, 3) points on the `given` structures, and (N,) whether each arrived.

    Points move only along the whole's smooth normals, so they keep their order on the surface.
    """
    joins = region.whole_cells
    if joins.welded:
        joins = joins.without_others([joins.names.index(name) for name in cells.names])
    form = Form(whole.points, joins.mirrored() if whole.mirrored else joins)
    starts, normals = region.interpolate(form.points), unit(region.interpolate(form.directions))
    apart = len(joins.names) == len(given)
    structures = joins.structures if apart else np.zeros(len(form.points), int)
    heights, arrived = np.zeros(len(starts)), np.zeros(len(starts), bool)
    for number in np.unique(owners := structures[region.corners[:, 0]]):
        surface = raw_shape(given[number : number + 1] if apart else given, form)
        gap = np.median(surface.distances(form.points[structures == number]))
        if gap > _MOST_GAP * form.spacing:
            cause = f"Its shape lies about {gap:.3g} mm from its points in the model."
            raise InputError(whole.name, cause, "Give the files that the model was built from.")
        own = owners == number
        heights[own], arrived[own] = _heights(surface, starts[own], normals[own], form.spacing)
    heights, average = heights * arrived, neighbour_average(cells.triangles)
    for _ in range(_SMOOTHING_ROUNDS):
        heights = np.where(arrived, heights, average @ heights)
    return starts + heights[:, None] * normals, arrived


def _heights(surface: Form, starts: Array, normals: Array, spacing: float) -> tuple[Array, Array]:
    """(K,) mm along the (K, 3) `normals` to the surface, and (K,) whether it is there."""
    weight, triangles = _NORMAL_WEIGHT * spacing, surface.cells.triangles
    lifted = np.hstack([surface.points, weight * surface.directions])
    found = locate_closest(lifted, triangles, np.hstack([starts, weight * normals]))
    for _ in range(_STEPS):
        offsets = found.interpolate(triangles, surface.points) - starts
        heights = (offsets * normals).sum(1)
        found = surface.locations(points := starts + heights[:, None] * normals)
    feet = found.interpolate(triangles, lifted)
    near = (lengths(feet[:, :3] - points) < _ARRIVED * spacing) & (abs(heights) < _REACH * spacing)
    return heights, near & ((feet[:, 3:] * normals).sum(1) > 0)
