"""Linear regression with Gaussian priors: what observations say of coefficients."""

import numpy as np

from ..shapes import Array


def solve_bayesian_regression(design: Array, targets: Array) -> tuple[Array, Array]:
    """The mean (M, ...) and precision (M, M) of standard normal coefficients c.

    They are observed as (K, ...) `targets` = (K, M) `design` @ c + standard normal noise.
    """
    precision = design.T @ design + np.eye(design.shape[1])
    return np.linalg.solve(precision, design.T @ targets), precision


def leverages(left: Array, shares: Array) -> Array:
    """(S,) each of S centred rows' part in its own ridge fit, that of the mean included.

    `left` (S, M) are the rows' left singular vectors, and `shares` (M,) what the ridge keeps of
    each. A residual divided by one minus this is exactly that of a fit without the row.
    """
    return 1 / len(left) + left**2 @ shares
