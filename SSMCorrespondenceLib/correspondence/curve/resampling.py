"""From optimised nodes to a member: the asked-for points, on the outline as it was given."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.spatial import KDTree

from ...geometry.measures import lengths, rms_log_stretch
from ...geometry.polyline import Polyline, even_places
from ...geometry.similarity import Similarity
from ...model import Member
from ...preprocess.curve.outline import Outline
from ...shapes import Array, Cells
from .nodes import Parameterisation, chained
from .preparation import Prepared

_CLOSEST_ROUNDS, _CLOSEST_SAMPLES = 10, 16
# Each worker process sets a course up once, however many subjects it is sent.
_parameterisation = lru_cache(maxsize=4)(Parameterisation)


@dataclass(frozen=True)
class Layout:
    """For each line: its `ends`, the `gaps` between its nodes, and the model's `points` on it."""

    ends: tuple[str, ...]
    gaps: tuple[int, ...]
    points: tuple[int, ...]

    @property
    def parameterisation(self) -> Parameterisation:
        return _parameterisation(self.gaps, self.ends)

    @cached_property
    def cells(self) -> Cells:
        return chained(self.points, self.ends)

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

    def closest(self, outline: Outline, template: Array) -> Array:
        """(points,) places nearest to a working `template`, by iterated closest points (4.3)."""
        grids = [
            even_places(_CLOSEST_SAMPLES * max(count, 256), line.closed)
            for line, count in zip(outline.lines, self.points, strict=True)
        ]
        trees = [KDTree(outline.working(each)) for each in map(Polyline.at, outline.lines, grids)]
        for _ in range(_CLOSEST_ROUNDS):
            pairs = zip(trees, self.split(template), strict=True)
            nearest = [tree.query(own)[1] for tree, own in pairs]
            places = np.concatenate(list(map(np.take, grids, nearest)))
            found = outline.working(self.on(outline, places))
            template = Similarity.between(template, found, scaling=False)(template)
        return places


def finished(
    subject: Prepared, places: Array, mirrored: bool, layout: Layout, template: Array
) -> Member:
    """`places` (points,) are on the subject's outline, and `template` is the usual shape."""
    outline = subject.outline
    points = layout.on(outline, places)
    distances = np.array(
        list(map(_distances, outline.lines, layout.split(points), layout.split(places)))
    )
    measures = {
        "distance_mm": float(outline.shares @ distances.mean(1)),
        "worst_miss_mm": float(distances.max()),
        "distortion": rms_log_stretch(points, template, layout.cells.lines),
        "pose_margin": subject.pose_margin,
    }
    return Member(
        "", points, mirrored, measures=measures, notes=subject.notes, warnings=subject.warnings
    )


def _distances(line: Polyline, points: Array, places: Array) -> Array:
    """(K,) mm from the line to the chords between its points, but for what free ends leave out."""
    places = places % 1 if line.closed else places
    order = np.argsort(places, kind="stable")
    places, points = places[order], points[order]
    if line.closed:
        places, points = np.append(places, places[0] + 1), np.vstack([points, points[:1]])
    # An irrational stride cannot fall in step with the points.
    probes = places[0] + (places[-1] - places[0]) * (np.arange(1, 513) * (5**0.5 - 1) / 2 % 1)
    chord = np.searchsorted(places, probes).clip(1, len(places) - 1)
    offsets, steps = line.at(probes) - points[chord - 1], points[chord] - points[chord - 1]
    shares = (offsets * steps).sum(1) / np.maximum((steps**2).sum(1), np.finfo(float).tiny)
    return lengths(offsets - shares.clip(0, 1)[:, None] * steps)
