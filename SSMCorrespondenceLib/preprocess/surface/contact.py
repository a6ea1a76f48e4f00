"""Whether a subject's structures touch, so that their common boundaries can be modelled once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.connectivity import boundary_vertices
from ...geometry.measures import area_vectors, lengths, triangle_areas, unit
from ...shapes import Surface
from . import tuning


def structures_touch(surfaces: Sequence[Surface]) -> bool:
    """Whether two of a subject's surfaces are in contact, and all are closed and none nested."""
    if len(surfaces) < 2 or any(boundary_vertices(each.triangles).any() for each in surfaces):
        return False
    areas = {each: triangle_areas(each.vertices, each.triangles).sum() for each in surfaces}
    shares = [
        _contact(small, large, tuning.CONTACT_GAP * np.sqrt(areas[small] + areas[large]))
        for small, large in combinations(sorted(surfaces, key=areas.__getitem__), 2)
    ]
    touching, inside = np.max(shares, 0)
    return bool(touching > tuning.LEAST_CONTACT and inside < tuning.MOST_OVERLAP)


def _contact(small: Surface, large: Surface, reach: float) -> tuple[float, float]:
    """The shares of the smaller surface within `reach` mm against the larger one, and inside it."""
    corners = small.triangles[:: -(-len(small.triangles) // tuning.CONTACT_PROBES)]
    probes, facing = small.vertices[corners].mean(1), area_vectors(small.vertices, corners)
    shares = lengths(facing) / lengths(facing).sum()
    near = (
        (probes > large.vertices.min(0) - reach) & (probes < large.vertices.max(0) + reach)
    ).all(1)
    if not near.any():
        return 0.0, 0.0
    feet = locate_closest(large.vertices, large.triangles, probes[near])
    offsets = probes[near] - feet.interpolate(large.triangles, large.vertices)
    normals = unit(area_vectors(large.vertices, large.triangles[feet.triangle]))
    against = (lengths(offsets) < reach) & ((normals * facing[near]).sum(1) < 0)
    within = ~against & ((offsets * normals).sum(1) < 0)
    return float(shares[near] @ against), float(shares[near] @ within)
