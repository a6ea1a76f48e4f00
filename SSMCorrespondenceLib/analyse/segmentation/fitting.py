"""One step of the search: the likeliest shape, given where the boundary seems to be."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from ...geometry.measures import lengths
from ...geometry.similarity import Similarity, kabsch, rms_radius
from ...shapes import Array
from .prior import ModePrior

# Neighbouring points see the same voxels, so together they count as this many observations.
_OBSERVATIONS = 150
_SIZE_SPREAD = 0.1
# The Markov random field's precisions: for the slope of the displacement, and for a displacement of
# one step.
_SMOOTH, _ANCHOR = 1.0, 0.1


@dataclass(frozen=True, eq=False)
class Fit:
    """The model's shape at (M,) `coefficients`, and the `pose` that takes it into the scan."""

    pose: Similarity
    coefficients: Array

    def points(self, mean: Array, prior: ModePrior) -> Array:
        return self.pose(mean + np.tensordot(self.coefficients, prior.scaled_modes, 1))


def fit_model(
    fit: Fit, mean: Array, prior: ModePrior, targets: Array, normals: Array, precisions: Array
) -> Fit:
    """A Gauss-Newton step of pose and modes towards planes through (N, 3) `targets`.

    `precisions` (N,) are per mm². Only distances along the normals count, so points may slide.
    """
    points = fit.points(mean, prior)
    centre, radius = points.mean(0), rms_radius(points)
    arms = points - centre
    along = np.einsum(
        "mnd,nd->nm", prior.scaled_modes, normals @ fit.pose.rotation.T * fit.pose.scale
    )
    slopes = np.column_stack([normals, np.cross(arms, normals), (arms * normals).sum(1), along])
    weighted = slopes.T * (precisions * _OBSERVATIONS / len(points))
    prior_precisions, centres = prior.local_gaussian(fit.coefficients)
    # Translation and rotation have no prior. They are only damped, which fixes the rotations that a
    # round shape leaves undetermined.
    stiffness = np.r_[[25 / radius**2] * 3, [100] * 3, _SIZE_SPREAD**-2, prior_precisions]
    wanted = np.r_[np.zeros(6), -np.log(fit.pose.scale), centres - fit.coefficients]
    gaps = ((targets - points) * normals).sum(1)
    change = np.linalg.solve(
        weighted @ slopes + np.diag(stiffness), weighted @ gaps + stiffness * wanted
    )
    rotation, scale = kabsch(np.eye(3) + np.cross(change[3:6], np.eye(3))), float(np.exp(change[6]))
    move = Similarity(rotation, scale, centre + change[:3] - centre @ rotation * scale)
    return Fit(fit.pose.then(move), fit.coefficients + change[7:])


def field_stiffness(mean: Array, edges: Array, step: float) -> sparse.csc_array:
    """(N, N) precision per mm² of a Markov random field of displacements from the model's shape.

    It penalises differences between the two ends of each of the (E, 2) edges and, slightly, any
    displacement.
    """
    signs, rows = np.tile([1.0, -1.0], len(edges)), np.repeat(np.arange(len(edges)), 2)
    differences = sparse.csc_array((signs, (rows, edges.ravel())), (len(edges), len(mean)))
    # Slopes rather than differences, so that the number of points does not matter.
    squared_edge = np.mean(lengths(differences @ mean) ** 2) if len(edges) else 1
    slopes = differences.T @ differences / squared_edge
    return sparse.csc_array(_SMOOTH * slopes + _ANCHOR / step**2 * sparse.eye_array(len(mean)))


def relax(
    points: Array, targets: Array, normals: Array, precisions: Array, stiffness: sparse.csc_array
) -> Array:
    """The (N, 3) points after the field's likeliest displacement along their normals."""
    system = splu(sparse.csc_array(stiffness + sparse.diags_array(precisions)))
    gaps = ((targets - points) * normals).sum(1)
    return points + system.solve(precisions * gaps)[:, None] * normals
