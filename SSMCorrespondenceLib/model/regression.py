"""Bayesian linear regression, and its leave-one-out residuals in closed form."""

import numpy as np

from ..shapes import Array


def solve_bayesian_regression(design: Array, targets: Array) -> tuple[Array, Array]:
    """The mean (M, ...) and precision (M, M) of standard normal coefficients c.

    They are observed as (K, ...) `targets` = (K, M) `design` @ c + standard normal noise.
    """
    precision = design.T @ design + np.eye(design.shape[1])
    return np.linalg.solve(precision, design.T @ targets), precision


def leverages(left: Array, shares: Array) -> Array:
    """(S,) the leverage of each of S centred rows in a ridge regression with an intercept.

    `left` (S, M) are the rows' left singular vectors, and `shares` (M,) are the ridge's shrinkage
    factors for them. Dividing a residual by one minus its leverage gives exactly the residual of a
    fit without that row.
    """
    return 1 / len(left) + left**2 @ shares
