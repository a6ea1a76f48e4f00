"""Where a model's points lie among the nodes that were optimised."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...geometry.polyline import Polyline, even_places
from ...preprocess.curve.outline import Outline
from ...shapes import Array, Cells
from . import tuning
from .nodes import Parameterisation, chain_cells

LEAST_POINTS = 3
"""Of the model on each line."""
# Each worker process sets a parameterisation up once, however many subjects it is sent.
_parameterisation = lru_cache(maxsize=4)(Parameterisation)


@dataclass(frozen=True)
class Layout:
    """For each line: its `ends`, the `gaps` between its nodes, and the model's `points` on it."""

    ends: tuple[str, ...]
    gaps: tuple[int, ...]
    points: tuple[int, ...]

    @classmethod
    def of(cls, ends: Sequence[str], shares: Array, points: int) -> Layout:
        """For lines with these (P,) `shares` of the length, and so many `points` in all."""
        gaps = tuning.GAPS + tuning.LEAST_GAPS * (len(ends) - 1)
        return cls(
            tuple(ends),
            apportion(gaps, shares, tuning.LEAST_GAPS),
            apportion(points, shares, LEAST_POINTS),
        )

    @property
    def parameterisation(self) -> Parameterisation:
        return _parameterisation(self.gaps, self.ends)

    @cached_property
    def cells(self) -> Cells:
        return chain_cells(self.points, self.ends)

    def split(self, points: Array) -> list[Array]:
        return np.split(points, np.cumsum(self.points)[:-1])

    def among(self, nodes: Array) -> Array:
        """(points,) places, equally spaced between the (N,) places of the nodes."""
        places = []
        for own, end, count in zip(
            self.parameterisation.nodes, self.ends, self.points, strict=True
        ):
            known = np.append(nodes[own], nodes[own][0] + 1) if end == "closed" else nodes[own]
            wanted = even_places(count, end == "closed")
            places.append(np.interp(wanted, even_places(len(known), False), known))
        return np.concatenate(places)

    def on(self, outline: Outline, places: Array) -> Array:
        """(points, 3) mm at (points,) places."""
        return np.vstack(list(map(Polyline.at, outline.lines, self.split(places))))


def apportion(total: int, shares: Array, least: int) -> tuple[int, ...]:
    """`total` divided among lines by their (P,) shares of the length, at least `least` to each.

    >>> apportion(20, np.array([0.9, 0.1]), 3)
    (16, 4)
    """
    spare = total - least * len(shares)
    bounds = np.round(spare * np.concatenate([[0], shares.cumsum()])).astype(int)
    return tuple((least + np.diff(bounds)).tolist())
