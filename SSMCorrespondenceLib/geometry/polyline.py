"""Curves parameterised by arc length."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..shapes import Array
from .measures import lengths


@dataclass(frozen=True, eq=False)
class Polyline:
    """`vertices` (V, 3), of which a `closed` line repeats the first at its end.

    A place is a fraction of the length from the first vertex; on a closed line it wraps round.

    >>> square = Polyline.through(np.array([[0, 0, 0], [2, 0, 0], [2, 2, 0], [0, 2, 0.0]]), True)
    >>> square.length, square.at(np.array([1.125])).tolist()
    (8.0, [[1.0, 0.0, 0.0]])
    """

    vertices: Array
    closed: bool

    @classmethod
    def through(cls, points: Array, closed: bool) -> Polyline:
        return cls(np.vstack([points, points[:1]]) if closed else points, closed)

    @cached_property
    def _distances(self) -> Array:
        return np.concatenate([[0], lengths(np.diff(self.vertices, axis=0)).cumsum()])

    @property
    def length(self) -> float:
        return float(self._distances[-1])

    @property
    def knots(self) -> Array:
        """(V,) the places of the vertices."""
        return self._distances / self.length

    def at(self, places: Array) -> Array:
        """(..., 3) points at (...,) places."""
        along = (places % 1 if self.closed else places) * self.length
        return np.stack([np.interp(along, self._distances, x) for x in self.vertices.T], -1)

    def even(self, count: int) -> Array:
        """(count, 3) equally spaced points."""
        return self.at(even_places(count, self.closed))

    def reversed(self) -> Polyline:
        return Polyline(self.vertices[::-1], self.closed)

    def started_at(self, place: float) -> Polyline:
        """The same closed line from another place. An open line has only one start."""
        if not self.closed:
            return self
        cut = int(np.searchsorted(self.knots, place % 1, "right"))
        start = self.at(np.array([place]))
        return Polyline.through(np.vstack([start, self.vertices[cut:], self.vertices[1:cut]]), True)


def even_places(count: int, closed: bool) -> Array:
    """(count,) equally spaced fractions of a line's length, with both ends if it is open."""
    return np.linspace(0, 1, count, endpoint=not closed)
