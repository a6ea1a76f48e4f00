"""From optimised nodes to a member: the asked-for points, on the outline as it was given."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from ...geometry.measures import lengths, rms_log_stretch
from ...geometry.polyline import Polyline, even_places
from ...geometry.similarity import Similarity
from ...preprocess.curve.outline import Outline
from ...shapes import Array
from ...shapes.member import Member
from . import tuning
from .layout import Layout
from .preparation import PreparedOutline


def closest_places(layout: Layout, outline: Outline, template: Array) -> Array:
    """(points,) places nearest to a working `template`, by iterated closest points (4.3)."""
    grids = [
        even_places(tuning.CLOSEST_SAMPLES * max(count, 256), line.closed)
        for line, count in zip(outline.lines, layout.points, strict=True)
    ]
    trees = [KDTree(outline.working(each)) for each in map(Polyline.at, outline.lines, grids)]
    for _ in range(tuning.CLOSEST_ROUNDS):
        pairs = zip(trees, layout.split(template), strict=True)
        nearest = [tree.query(own)[1] for tree, own in pairs]
        places = np.concatenate(list(map(np.take, grids, nearest)))
        found = outline.working(layout.on(outline, places))
        template = Similarity.between(template, found, scaling=False)(template)
    return places


def resample(
    subject: PreparedOutline, places: Array, mirrored: bool, layout: Layout, template: Array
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
