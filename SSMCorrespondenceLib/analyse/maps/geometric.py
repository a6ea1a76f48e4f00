"""Maps that need only the corresponding points."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...shapes import Array
from .request import MapRequest, along, measuring_normals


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
    extents = [mean.extents, *(Form(each, cells).extents for each in request.shapes)]
    usual, *own = mean.blurred(np.column_stack(extents)).T
    return np.divide(own, usual, out=np.full(np.shape(own), np.nan), where=usual > 0)
