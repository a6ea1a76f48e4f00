"""The objective as one newcomer feels it when the cohort stands still."""

import numpy as np

from ..shapes import Array
from .objectives import Objective
from .terms import Residuals, Term, gram_matrix

_MOST_MODES = 80


def frozen_modes(objective: Objective, rows: Array) -> tuple[Array, Array]:
    """Orthonormal (M, 3N) modes of a cohort's (S, 3N) residuals, and their (M + 1,) stiffness.

    A stiffness is the objective's slope along a mode. The last is for directions that the cohort
    has not shown, which are as stiff as its least mode.
    """
    gram = gram_matrix(rows)
    variances, vectors = np.linalg.eigh(gram)
    vectors = vectors[:, :0:-1]
    slopes = np.einsum("sm,st,tm->m", vectors, objective(gram)[1], vectors)
    count = min(_MOST_MODES, int((variances > 1e-6 * variances[-1] + 1e-12).sum()), len(slopes))
    modes = vectors[:, :count].T @ rows
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    stiffness = np.append(slopes[:count], slopes[count - 1 :].max())
    return modes.astype(rows.dtype), np.maximum(stiffness, 0).astype(rows.dtype)


def frozen_shape_term(residuals: Residuals, mean: Array, modes: Array, stiffness: Array) -> Term:
    """One subject's share of the objective, times the cohort's size, about its (N, 3) mean."""
    relief = stiffness[:-1] - stiffness[-1]

    def term(values: Array, gradient: Array) -> float:
        rows = residuals(values, mean)
        forces = stiffness[-1] * rows + (rows @ modes.T * relief) @ modes
        residuals.add_gradient(gradient, 2 * forces)
        return float(np.vdot(rows, forces))

    return term
