"""Posterior ICP: closest points and the model's posterior, computed alternately."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...geometry.closest import locate_closest
from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...geometry.similarity import Similarity, rms_radius
from ...shapes import Array
from .part_samples import PartSamples
from .prior import Observations, ShapePrior

# When points are matched, one radian between their directions counts as this many times the
# distance tolerance.
_DIRECTION_TOLERANCES = 1.5
# A flat face is real anatomy, and not a cut, if most of it lies within this many residual
# deviations of the fit.
_FACE_GAP = 1.5


@dataclass(frozen=True, eq=False)
class PosteriorFit:
    """A (N, 3) `shape` in the prior's frame, and the `pose` that takes the subject there.

    Attributes:
        observations: where the samples lie on the shape, and their weights.
        inlier_weights: (K,) from 0 for a sample that was ignored to 1 for one that fits.
        cost: its negative log posterior, up to a factor.
    """

    shape: Array
    pose: Similarity
    observations: Observations
    inlier_weights: Array
    cost: float

    @property
    def points(self) -> Array:
        """(N, 3) in the subject's own LPS mm."""
        return self.pose.inverse()(self.shape)


def fit_posterior_icp(
    prior: ShapePrior, samples: PartSamples, pose: Similarity, shape: Array, sample_sizes: Array
) -> PosteriorFit:
    """Refine a `pose` and an (N, 3) `shape` in the prior's frame, to fit the `samples`.

    There is one iteration for each of `sample_sizes`, the number of independent observations that a
    whole shape counts as. Samples that face the wrong way or lie far off, as on a cut or a
    fracture, are given little weight.
    """
    cells, corners = prior.form.cells, prior.form.corners
    whole, radius = prior.form.extents.sum(), float(rms_radius(prior.form.points))
    tolerances = np.geomspace(
        max(0.1 * radius, 3 * prior.residual_deviation),
        3 * prior.residual_deviation,
        len(sample_sizes),
    )
    for sample_size, tolerance in zip(sample_sizes, tolerances, strict=True):
        form = Form(shape, cells)
        points, directions = pose(samples.points), samples.directions @ pose.rotation
        lifted = np.hstack([shape, _DIRECTION_TOLERANCES * tolerance * form.directions])
        keys = np.hstack([points, _DIRECTION_TOLERANCES * tolerance * directions])
        # An imported model may have long triangles, which their centroids would not find.
        locations = locate_closest(lifted, corners, keys, also=form.locations(points).triangle)
        found = unit(locations.interpolate(corners, form.directions))
        offsets = points - locations.interpolate(corners, shape)
        gaps = lengths(offsets) / tolerance
        facing = (found * directions).sum(1)
        inlier_weights = np.clip(2 * facing - 0.6, 0, 1) / (1 + gaps**2) ** 2
        # Even a cut lies within the whole shape, so it pushes out a fit that falls short of it.
        beyond = (offsets * (samples.normals @ pose.rotation)).sum(1) > 0
        for face in (samples.faces == each for each in np.unique(samples.faces) if each):
            agrees = np.mean(gaps[face] * tolerance < _FACE_GAP * prior.residual_deviation) > 0.7
            inlier_weights[face] *= agrees | beyond[face]
        share = samples.extent * pose.scale ** (1 + form.is_surface) / whole
        weights = np.sqrt(inlier_weights * share * sample_size) / prior.residual_deviation
        observations = Observations(locations, prior.form.across(found) * weights[:, None, None])
        shape, motion, squared_norm = prior.posterior(observations, points)
        pose = pose.then(Similarity.between(shape + motion, shape, scaling=prior.scaling))
    misfit = (np.log1p((3 * gaps) ** 2) + 4 * (1 - facing)).mean()
    cost = misfit + squared_norm / (sample_size * share * len(gaps))
    return PosteriorFit(shape, pose, observations, inlier_weights, float(cost))
