"""Maps that need only the corresponding points."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...geometry.measures import lengths, sum_at_corners, triangle_areas
from ...shapes import Array
from .request import MapRequest, along, measuring_normals

_BATCH = 100


def displacement(request: MapRequest) -> Array:
    """(S, N, D) mm that each point lies outside the model's mean."""
    model = request.model
    return along(request.shapes - model.mean, measuring_normals(model.mean, model.cells))


def local_area(request: MapRequest) -> Array:
    """(S, N) the area round each point, or an outline's length there, as a multiple of the mean's.

    It is averaged over two rings of neighbours, since a point that slides takes area from one
    triangle and gives it to the next.
    """
    cells = request.model.cells
    if not len(cells.edges):
        cause = "The model's points are not joined, so they have no area."
        raise InputError("map", cause, "Choose another map.")
    mean = Form(request.model.mean, cells)
    shapes = np.concatenate([mean.points[None], request.shapes])
    batches = np.array_split(shapes, 1 + len(shapes) // _BATCH)
    if mean.is_surface:
        corners = cells.triangles
        extents = np.vstack([triangle_areas(each, corners) for each in batches])
    else:
        corners = cells.lines
        extents = np.vstack([lengths(np.diff(e[:, corners], axis=2))[..., 0] for e in batches])
    usual, *own = mean.blurred(sum_at_corners(extents.T, corners, len(mean.points))).T
    return np.divide(own, usual, out=np.full(np.shape(own), np.nan), where=usual > 0)
