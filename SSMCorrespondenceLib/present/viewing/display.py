"""The geometry of a picture of a model: what to colour, where to point and where to put things."""

from __future__ import annotations

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from ...geometry.measures import area_vectors, lengths, outward_normals
from ...geometry.sampling import farthest_points
from ...geometry.subdivision import Subdivision
from ...model import ShapeModel
from ...shapes import Array, Cells
from ...shapes.arrays import is_label
from ...shapes.length_units import LENGTH_UNITS

REACH = 3.0
"""Standard deviations shown either side of the mean."""

MOST_REGIONS = 10
"""Labels up to this value each get a colour of their own."""

# Arrays that start so, such as a thickness, are no departure from zero unless they fall below it.
_AMOUNTS = ("sd", "mean", "group_mean", "value")
_LEAST_ENDS = {"SD": 4.0, "-log10": 3.0}
# A surface has a front if the sum of its area vectors is this share of its area. For half a ball it
# is a half.
_ONE_SIDED = 0.3
_ARROWS = 250
# So many points still follow a slider at once.
_MOST_ON_SCREEN = 20_000
_CELL_MARGINS = (1.15, 1.35)


@dataclass(frozen=True, eq=False)
class Viewpoint:
    """The screen's `right` and `up`, as (3,) unit vectors in LPS."""

    right: Array
    up: Array

    @classmethod
    def facing(cls, points: Array, cells: Cells | None = None) -> Viewpoint:
        """The anatomical view (left, front or below) in which (N, 3) points look largest.

        If the `cells` are an open patch, it is the one of six views that best shows its outside.
        """
        left, back, top = np.eye(3)
        views = cls(back, top), cls(left, top), cls(left, -back)
        if cells and len(cells.triangles):
            vectors = area_vectors(points, cells.triangles)
            if lengths(front := vectors.sum(0)) > _ONE_SIDED * lengths(vectors).sum():
                opposite = (cls(-each.right, each.up) for each in views)
                return max((*views, *opposite), key=lambda each: each.towards_viewer @ front)
        spread = np.cov(points.T)
        areas = [np.linalg.det(spread[np.ix_(seen, seen)]) for seen in ((1, 2), (0, 2), (0, 1))]
        return views[np.argmax(areas)]

    @property
    def towards_viewer(self) -> Array:
        return np.cross(self.right, self.up)

    def bounds(self, points: Array) -> tuple[Array, Array]:
        """The (3,) centre of (..., 3) points, and their (3,) width, height and depth in mm."""
        axes = np.array([self.right, self.up, self.towards_viewer])
        seen = points.reshape(-1, 3) @ axes.T
        return (seen.min(0) + seen.max(0)) / 2 @ axes, np.ptp(seen, axis=0)

    def arrange(self, shapes: Array, in_a_row: bool = False) -> tuple[Array, Array]:
        """Lay out (S, N, 3) aligned shapes in reading order, in a near-square grid or a row.

        Returns the (S, 3) shift of each shape, and where a caption starts beneath it.
        """
        centre, size = self.bounds(shapes)
        width, height = np.maximum(size[:2], size[:2].max() / 3) * _CELL_MARGINS
        count = len(shapes)
        columns = count if in_a_row else min(count, math.ceil(math.sqrt(count * height / width)))
        row, column = np.divmod(np.arange(count), columns)
        shifts = np.outer(column - column.max() / 2, self.right * width)
        shifts -= np.outer(row - row.max() / 2, self.up * height)
        return shifts, centre + shifts - self.up * (
            size[1] / 2 + height / 7
        ) - self.right * width / 4


class Displacements:
    """How shapes of a model differ from its mean, in mm."""

    def __init__(self, model: ShapeModel) -> None:
        self._model = model
        self._normals = outward_normals(model.mean, model.cells)
        self._tails = farthest_points(model.mean, _ARROWS)
        along_normals = np.einsum("mni,ni->mn", model.modes, self._normals)
        self._normal_variances = along_normals**2 * model.variances[:, None]

    def signed(self, shapes: Array) -> Array:
        """(..., N) along the mean's normals, outward positive, for (..., N, 3) shapes."""
        return np.einsum("...ni,ni->...n", shapes - self._model.mean, self._normals)

    def limit(self, coefficients: ArrayLike) -> float:
        """A round end for a colour scale, which holds still while the same modes are moved."""
        moved = np.flatnonzero(np.atleast_2d(coefficients).any(0))
        variances = self._normal_variances[moved if len(moved) else slice(1)]
        return rounded_up(REACH * math.sqrt(variances.sum(0).max()))

    def arrows(self, shapes: Array, shifts: Array, shown: Cells) -> tuple[Array, Array]:
        """(A, 3) tails and vectors for (S, N, 3) shapes that are drawn moved by (S, 3) shifts.

        Only points of the `shown` cells get one. An inward arrow ends on the shape and an outward
        one starts there, so neither is hidden.
        """
        used = np.append(shown.triangles, shown.lines)
        numbers = self._tails[np.isin(self._tails, used)] if len(used) else self._tails
        vectors = (shapes - self._model.mean)[:, numbers]
        inward = self.signed(shapes)[:, numbers, None] < 0
        tails = shapes[:, numbers] + shifts[:, None] - vectors * inward
        return tails.reshape(-1, 3), vectors.reshape(-1, 3)


def screen_subdivision(cells: Cells, count: int, most: int = _MOST_ON_SCREEN) -> Subdivision | None:
    """What rounds off the facets of a surface of `count` points, with at `most` so many.

    None for a surface that is already as fine, and for outlines, whose points are drawn.
    """
    levels = min(int(math.log(most / count, 4)), 2)
    return Subdivision.of(cells, count, levels) if levels > 0 and len(cells.triangles) else None


def shown_cells(cells: Cells, hidden: Collection[str]) -> Cells:
    """The cells without those of the structures with the `hidden` names, on the same points."""
    chosen = [at for at, name in enumerate(cells.names) if name not in hidden]
    if len(chosen) in (0, len(cells.names)):
        return cells
    if cells.welded:
        return cells.without_others(chosen)
    triangles, lines = (
        each[np.isin(cells.structures[each[:, 0]], chosen)]
        for each in (cells.triangles, cells.lines)
    )
    return replace(cells, triangles=triangles, lines=lines)


def rounded_up(largest: float) -> float:
    """A round end for a colour scale.

    >>> rounded_up(13.1), rounded_up(0)
    (14.0, 1.0)
    """
    if not largest:
        return 1.0
    step = 10.0 ** (math.floor(math.log10(largest)) - 1) * 2
    return math.ceil(largest / step) * step


def map_scale(values: Array, array: str, unit: str) -> tuple[str, float, float]:
    """How to colour an analysis's (N,) map: "signed", "amount" or "regions", and the two ends.

    Scores and p-values have a minimum range, so that a map that shows only chance variation looks
    pale.

    >>> map_scale(np.array([-0.5, 1.0]), "z", "SD"), map_scale(np.array([0.0, 2.0]), "label", "")
    (('signed', -4.0, 4.0), ('regions', 0.0, 2.0))
    """
    values = np.nan_to_num(values, posinf=0, neginf=0)
    largest, signed = float(np.abs(values).max()), values.min() < 0
    if not (unit or signed) and is_label(values) and largest <= MOST_REGIONS:
        return "regions", 0.0, max(largest, 1.0)
    least = _LEAST_ENDS.get(unit.partition(" ")[0])
    end = float(math.ceil(max(largest, least))) if least else rounded_up(largest)
    if signed or (unit in (*LENGTH_UNITS, "SD") and not array.startswith(_AMOUNTS)):
        return "signed", -end, end
    return "amount", 0.0, end


def along_mode(mode: int, deviations: ArrayLike) -> Array:
    """(S, mode + 1) coefficients that move only `mode`, counted from 0.

    >>> along_mode(1, [-3, 3]).tolist()
    [[0.0, -3.0], [0.0, 3.0]]
    """
    return np.pad(np.array(deviations, float)[:, None], ((0, 0), (mode, 0)))


def swing(frames: int) -> Array:
    """(frames,) standard deviations of one smooth cycle from the mean, out to both ends."""
    return REACH * np.sin(np.arange(frames) * 2 * np.pi / frames)


def correspondence_colours(mean: Array, places: Array | None = None) -> Array:
    """(N, 3) RGB bytes: one colour for each point of the model, the same on every subject.

    Red, green and blue follow the mean's principal axes, so that a subject matched the wrong way
    round stands out. Dark bands across its length show a slide of a few percent. Given (..., 3)
    `places` in the model's frame, it returns their colours instead.
    """
    centred = mean - mean.mean(0)
    axes = np.linalg.svd(centred, full_matrices=False)[2].T
    low, extents = (centred @ axes).min(0), np.ptp(centred @ axes, axis=0)
    along = (centred if places is None else places - mean.mean(0)) @ axes
    fractions = ((along - low) / np.maximum(extents, extents[0] * 1e-3)).clip(0, 1)
    bands = 1 - 0.35 * np.cos(fractions[..., :1] * 5 * np.pi) ** 2
    return np.round(255 * (0.35 + 0.65 * fractions) * bands).astype(np.uint8)
