"""The Gaussian prior on a new subject's shape, and its leave-one-out error on the members."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import lengths
from ...geometry.sampling import farthest_points
from ...geometry.similarity import rms_radius
from ...geometry.walker import BarycentricPoints
from ...model import ShapeModel
from ...model.regression import leverages, solve_bayesian_regression
from ...shapes import Array
from ..normative.normative_model import NormativeModel

# If the logarithm of size has a larger standard deviation than this, the sizes reflect units or
# magnification rather than anatomy.
_ARBITRARY_SIZES = 0.25
_MOST_MODES, _MOST_MEMBERS = 60, 200
# The numbers of broad and of fine radial basis functions, on a surface and on a curve.
_SURFACE_CENTRES, _CURVE_CENTRES = (10, 110), (6, 40)
# The amplitude of the broad functions, relative to the fine ones.
_BROAD = 2.5
# A member's correspondence is known, but a part's is estimated by closest points. That multiplies
# the error by this factor.
_MATCHING_FACTOR = 1.2
# The least residual deviation, as a fraction of the radius. Even a cohort that varies in few ways
# is measured with some error.
_LEAST_RESIDUAL = 0.003


@dataclass(frozen=True, eq=False)
class Observations:
    """K `locations` on the model's mesh, each observed along D directions.

    `weighted_directions` (K, D, 3) are unit vectors divided by the noise's standard deviation in
    mm.
    """

    locations: BarycentricPoints
    weighted_directions: Array


@dataclass(frozen=True, eq=False)
class ShapePrior:
    """A shape is the mean, plus the cohort's modes, plus smooth deformations that no member shows.

    Every coefficient is standard normal. The pose has so wide a prior that it is in effect free.

    Attributes:
        form: the mean, in mm, with its structures `apart`.
        offsets: (S, N, 3) members less the mean.
        scaled_modes: (M, N, 3) one standard deviation of each mode.
        radial_basis: (N, B) Gaussian functions in mm. Each may displace the points along any of the
            (A, 3) `axes`.
        motions: (P, N, 3) small translations, rotations and, with `scaling`, a change of size.
        residual_deviation: the root-mean-square mm of a held-out member that the other members do
            not explain.
        scaling: whether size is free, rather than a part of the modes.
    """

    form: Form
    offsets: Array
    scaled_modes: Array
    radial_basis: Array
    axes: Array
    motions: Array
    residual_deviation: float
    scaling: bool

    @classmethod
    def of(cls, model: ShapeModel) -> ShapePrior:
        members = [model.members[at] for at in model.distinct]
        sizes = np.log([rms_radius(each.points) for each in members])
        scaling = bool(sizes.std() > _ARBITRARY_SIZES)
        alignment = "similarity" if scaling else "rigid"
        # A part's shared boundary may face either way, so the prior has it for both structures.
        numbers, cells = model.cells.apart(len(model.mean))
        members = [replace(each, points=each.points[numbers]) for each in members]
        model = ShapeModel.from_members(members, cells, alignment)
        form, radius = Form(model.mean, model.cells), float(rms_radius(model.mean))
        offsets = model.aligned[:: 1 + len(sizes) // (_MOST_MEMBERS + 1)]
        offsets = offsets - offsets.mean(0)
        normative = NormativeModel.of(np.einsum("snc,ndc->snd", offsets, form.across()), form)
        residual_deviation = max(normative.residual_deviation, _LEAST_RESIDUAL * radius)
        axes = np.eye(3)[: 2 if form.is_flat else 3]
        broad, fine = _SURFACE_CENTRES if form.is_surface else _CURVE_CENTRES
        radial_basis = residual_deviation * np.hstack(
            [_BROAD * _gaussian_basis(model.mean, broad), _gaussian_basis(model.mean, fine)]
        )
        scaled_modes = model.scaled_modes(_MOST_MODES)
        return cls(
            form,
            offsets,
            scaled_modes,
            radial_basis,
            axes,
            form.motions(scaling),
            residual_deviation,
            scaling,
        )

    @property
    def broad_basis(self) -> Array:
        return self.radial_basis[
            :, : (_SURFACE_CENTRES if self.form.is_surface else _CURVE_CENTRES)[0]
        ]

    def posterior(self, observations: Observations, points: Array) -> tuple[Array, Array, float]:
        """The most probable shape, given that the observed locations lie at (K, 3) `points`.

        Returns the (N, 3) shape, the (N, 3) displacement that is due to pose, and the squared norm
        of the shape's coefficients. Positions are in the prior's frame, in mm.
        """
        gaps = points - observations.locations.interpolate(self.form.corners, self.form.points)
        targets = np.einsum("kdc,kc->kd", observations.weighted_directions, gaps).ravel()
        design = np.hstack(
            [self._observe(observations, self.scaled_modes), self._beyond_modes(observations)]
        )
        own, others = np.split(
            solve_bayesian_regression(design, targets)[0], [len(self.scaled_modes)]
        )
        local, moved = self._fields(others)
        shape = self.form.points + np.tensordot(own, self.scaled_modes, 1) + local
        return shape, moved, float(own @ own + (others[: -len(self.motions)] ** 2).sum())

    def deviations(self, observations: Observations) -> Array:
        """(N,) the error in mm of predicting each member from the others, at these observations.

        The posterior variance relies on a covariance that was estimated from few subjects, so it is
        too small. Leaving each member out measures the error instead.
        """
        count = len(self.offsets)
        seen, design = self._observe(observations, self.offsets), self._beyond_modes(observations)
        others = solve_bayesian_regression(design, seen)[0]
        values, left = np.linalg.eigh(seen.T @ (seen - design @ others))
        shares = values / (values + count - 1)
        remaining = np.eye(count) - 1 / count - (left * shares) @ left.T
        remaining /= (1 - leverages(left, shares))[:, None]
        missed = self.offsets - [sum(self._fields(each)) for each in others.T]
        errors = np.einsum("snc,ndc->snd", np.tensordot(remaining, missed, 1), self.form.across())
        # Student's t, since the variance is itself estimated.
        variances = (errors**2).sum((0, 2)) / (count - 3)
        return _MATCHING_FACTOR * np.sqrt(self.form.blurred(variances[:, None])[:, 0])

    def _observe(self, observations: Observations, fields: Array) -> Array:
        """(K D, F) the effect of each of (F, N, 3) displacements on the observed values."""
        at_locations = observations.locations.interpolate(self.form.corners, fields).transpose(
            1, 2, 0
        )
        return (observations.weighted_directions @ at_locations).reshape(
            observations.weighted_directions[..., 0].size, len(fields)
        )

    def _beyond_modes(self, observations: Observations) -> Array:
        heights = observations.locations.interpolate(self.form.corners, self.radial_basis)
        observed = (
            heights[:, None, :, None] * (observations.weighted_directions @ self.axes.T)[:, :, None]
        )
        moved = self._observe(observations, self.motions)
        return np.hstack([observed.reshape(len(moved), -1), moved])

    def _fields(self, coefficients: Array) -> tuple[Array, Array]:
        """The (N, 3) displacements by the radial basis functions, and by the pose."""
        local, moved = np.split(coefficients, [-len(self.motions)])
        return (
            self.radial_basis @ local.reshape(-1, len(self.axes)) @ self.axes,
            np.tensordot(moved, self.motions, 1),
        )


def _gaussian_basis(points: Array, count: int) -> Array:
    """(N, count) overlapping Gaussians, whose squares sum to one at each point."""
    distances = lengths(points[:, None] - points[farthest_points(points, count)])
    width = 1.5 * distances.min(1).max() + 1e-3 * distances.max()
    heights = np.exp(-((distances / width) ** 2) / 2)
    return heights / lengths(heights)[:, None]
