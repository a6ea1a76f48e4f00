"""Refining a carried landmark, by registering the surface around it from source to target.

The model's points are too far apart to show a small tubercle or notch, but the full surfaces do.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...geometry.measures import lengths, unit
from ...shapes import Array
from . import tuning
from .full_surface import FullSurface, quick_tree

# A match may be this much further than the nearest sample, which makes the search much quicker.
_SEARCH_SLACK = 0.5


class Patches(NamedTuple):
    """A source's full surface around each of its K landmarks, in its own LPS mm.

    Attributes:
        offsets, normals: (K, P, 3) from the landmark to samples, and the unit normals at those.
        gaps: (K,) from the landmark to the surface, in patch radii.
        facing: (K, 3) the unit normal under the landmark.
    """

    offsets: Array
    normals: Array
    gaps: Array
    facing: Array

    @classmethod
    def around(cls, marks: Array, surface: FullSurface) -> Patches:
        """Samples whose density falls off as a Gaussian from each of (K, 3) `marks`."""
        distances, near = surface.tree.query(marks, tuning.PATCH_POOL)
        squares = (distances / surface.radius) ** 2
        totals = np.cumsum(np.exp((squares[:, :1] - squares) / 2), axis=1)
        steps = (np.arange(tuning.PATCH_SAMPLES) + 0.5) / tuning.PATCH_SAMPLES
        chosen = np.array(
            [own[np.searchsorted(t, steps * t[-1])] for own, t in zip(near, totals, strict=True)]
        )
        feet, facing = surface.closest(marks)
        gaps = lengths(feet - marks) / surface.radius
        return cls(surface.samples[chosen] - marks[:, None], surface.normals[chosen], gaps, facing)


def mapped_normals(normals: Array, maps: Array) -> Array:
    """(K, P, 3) unit normals, once their surfaces have passed through (K, 3, 3) linear `maps`."""
    return unit(normals @ np.linalg.inv(maps).mT)


class PatchRegistration:
    """Slides patches over one target's surface, by robust point-to-plane ICP."""

    def __init__(self, surface: FullSurface) -> None:
        self._surface, self._scale = surface, tuning.NORMAL_WEIGHT * surface.radius
        self._tree = quick_tree(np.hstack([surface.samples, self._scale * surface.normals]))

    def refine(self, estimates: Array, starts: Array, patches: Patches, maps: Array) -> Array:
        """(K, 3) better places than the `estimates`, in the target's LPS mm.

        Each patch is first stretched by its (3, 3) linear map, and put at its place in (K, 3)
        `starts`. Estimates that are NaN, or far from the source's surface, stay as they are.
        """
        used = ~np.isnan(estimates[:, 0]) & (patches.gaps <= tuning.MOST_PATCH_GAP)
        surface, radius = self._surface, self._surface.radius
        points = starts[used, None] + patches.offsets[used] @ maps[used]
        normals = mapped_normals(patches.normals[used], maps[used])
        shifts = np.zeros((len(points), 1, 3))
        for _ in range(tuning.ITERATIONS):
            distances, found = self._tree.query(
                np.concatenate([points + shifts, self._scale * normals], -1),
                eps=_SEARCH_SLACK,
                distance_upper_bound=tuning.MOST_MATCH * radius,
            )
            # A sample without a match has an infinite distance, and so no weight.
            found = found.clip(max=len(surface.samples) - 1)
            weights = 1 / (1 + (distances / (tuning.MATCH_SCALE * radius)) ** 2)
            # The mean of both normals lets a curved patch slide along its own curvature.
            across = unit(normals + surface.normals[found])
            heights = ((surface.samples[found] - points) * across).sum(-1, keepdims=True)
            weighted = (across * weights[..., None]).mT / tuning.PATCH_SAMPLES
            stiffness = weighted @ across + tuning.STIFFNESS * np.eye(3)
            shifts = np.linalg.solve(stiffness, weighted @ heights).mT
        refined = estimates.copy()
        refined[used] = starts[used] + shifts[:, 0]
        return refined
