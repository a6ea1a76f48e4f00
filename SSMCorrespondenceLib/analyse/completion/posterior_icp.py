"""From a rough pose to the likeliest shape, by closest points and regression in turn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...geometry.similarity import Similarity, rms_radius
from ...shapes import Array
from .evidence import Evidence
from .prior import Prior, Sighting

# When matching, a radian between directions counts as this many times the tolerance.
_TURN = 1.5
# In units of the prior's novelty: how near the fit must come to most of a face that is no cut.
_FACE_GAP = 1.5


@dataclass(frozen=True, eq=False)
class Settled:
    """A (N, 3) `shape` in the prior's frame, and the `pose` that takes the subject there.

    Attributes:
        sighting: where the samples lie on it.
        agreement: (K,) from 0 for a sample that was ignored to 1 for one that fits.
        cost: its negative log posterior, up to a factor.
    """

    shape: Array
    pose: Similarity
    sighting: Sighting
    agreement: Array
    cost: float

    @property
    def points(self) -> Array:
        """(N, 3) in the subject's own LPS mm."""
        return self.pose.inverse()(self.shape)


def settle(
    prior: Prior, evidence: Evidence, pose: Similarity, shape: Array, trusts: Array
) -> Settled:
    """One round for each of `trusts`: how many independent readings a whole shape is worth.

    Samples that face the wrong way or lie far off, as on a cut or a break, lose their say.
    """
    cells, corners = prior.form.cells, prior.form.corners
    whole, radius = prior.form.extents.sum(), float(rms_radius(prior.form.points))
    tolerances = np.geomspace(max(0.1 * radius, 3 * prior.novelty), 3 * prior.novelty, len(trusts))
    for trust, tolerance in zip(trusts, tolerances, strict=True):
        form = Form(shape, cells)
        points, directions = pose(evidence.points), evidence.directions @ pose.rotation
        lifted = np.hstack([shape, _TURN * tolerance * form.directions])
        keys = np.hstack([points, _TURN * tolerance * directions])
        # An imported model may have long triangles, which their centroids would not find.
        locations = locate_closest(lifted, corners, keys, also=form.locations(points).triangle)
        found = unit(locations.interpolate(corners, form.directions))
        gaps = lengths(locations.interpolate(corners, shape) - points) / tolerance
        facing = (found * directions).sum(1)
        agreement = np.clip(2 * facing - 0.6, 0, 1) / (1 + gaps**2) ** 2
        for face in (evidence.faces == each for each in np.unique(evidence.faces) if each):
            agreement[face] *= np.mean(gaps[face] * tolerance < _FACE_GAP * prior.novelty) > 0.7
        share = evidence.extent * pose.scale ** (1 + form.is_surface) / whole
        weights = np.sqrt(agreement * share * trust) / prior.novelty
        sighting = Sighting(locations, prior.form.across(found) * weights[:, None, None])
        shape, motion, surprise = prior.posterior(sighting, points)
        pose = pose.then(Similarity.between(shape + motion, shape, scaling=prior.scaling))
    misfit = (np.log1p((3 * gaps) ** 2) + 4 * (1 - facing)).mean()
    cost = misfit + surprise / (trust * share * len(gaps))
    return Settled(shape, pose, sighting, agreement, float(cost))
