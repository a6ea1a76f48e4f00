"""Whether a cohort's structures touch, so that their common boundaries can be modelled once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.measures import area_vectors, lengths, unit
from ...shapes import Surface
from . import tuning
from .survey import Survey, area_of, join_surfaces


def structures_touch(surveys: Sequence[Survey]) -> bool:
    """Whether the typical subject has two structures in contact, and none inside another."""
    if len(surveys[0].structures) < 2:
        return False
    shares = []
    for survey in surveys[: tuning.SUBJECTS_TRIED_FOR_CONTACT]:
        wholes = [join_surfaces([each.exact for each in own.pieces]) for own in survey.structures]
        shares.append([_contact(*sorted(pair, key=area_of)) for pair in combinations(wholes, 2)])
    touching, inside = np.median(shares, 0).max(0)
    return bool(touching > tuning.LEAST_CONTACT and inside < tuning.MOST_OVERLAP)


def _contact(small: Surface, large: Surface) -> tuple[float, float]:
    """The shares of the smaller surface that lie against the larger one, and within it."""
    reach = tuning.CONTACT_GAP * np.sqrt(area_of(small) + area_of(large))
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
