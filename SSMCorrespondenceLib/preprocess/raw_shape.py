"""A subject as it was given, as one finely divided surface or curve, with no hole closed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..geometry.connectivity import joined
from ..geometry.form import Form
from ..geometry.polyline import Polyline
from ..geometry.remesh import even_edge, subdivide
from ..shapes import Cells, Contour, Mask, Structure, Surface
from .curve.tracing import looks_closed, trace_contour
from .surface import tuning as surface_tuning
from .surface.survey import whole_surfaces
from .surface.topology import split_pieces

# Long edges are split as if for an even mesh of this many vertices, so that a coarse mesh is
# sampled all over.
_VERTICES = 3000
# Equally spaced points on each curve: several times as many as a default model has.
_CURVE_POINTS = 600


def raw_shape(structures: Sequence[Structure], like: Form) -> Form:
    """Join structures into one surface or curve, whichever the model's shape `like` is.

    The result is in LPS mm, without specks or cavities.
    """
    if like.is_surface:
        return _surface([each for each in structures if not isinstance(each, Contour)])
    contours = [trace_contour(each).contour for each in structures if not isinstance(each, Surface)]
    some_closed = len(like.cells.lines) > len(like.points) - len(contours)
    points, lines = [], []
    for number, each in enumerate(contours):
        closed = bool(each.closed) or (some_closed and looks_closed(each))
        points.append(Polyline.through(each.vertices, closed).even(_CURVE_POINTS))
        lines.append(Cells.chain(_CURVE_POINTS, closed).lines + number * _CURVE_POINTS)
    return Form(np.vstack(points), Cells(lines=np.vstack(lines)))


def _surface(structures: Sequence[Mask | Surface]) -> Form:
    wholes = [each for each, _ in whole_surfaces(structures, surface_tuning.BOUNDARY_FACES)]
    if not all(len(each.triangles) for each in wholes):
        raise InputError("The shape", "Its surface has no area.", "Leave it out.")
    pieces = [piece for each in wholes for piece in split_pieces(each)[0]]
    mesh = joined([(each.vertices, each.triangles) for each in pieces])
    vertices, triangles = subdivide(
        *mesh, surface_tuning.LONGEST_EDGE * even_edge(*mesh, _VERTICES)
    )
    return Form(vertices, Cells(triangles))
