"""Shapes as rows of a data matrix, and the terms that apply the objective to those rows."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..shapes import Array
from ..shapes.channels import POSITION
from . import tuning
from .objectives import Objective
from .template import Template
from .terms import Term


class Residuals:
    """Shapes as rows whose inner products are mean squared differences in shape alone.

    `shares` (N,) sum to one and say how much of the shape each point stands for. Small scalings
    of the (N, 3) `mean`, and small shifts and rotations of each of its (N,) `bodies`, are projected
    out.
    """

    def __init__(self, mean: Array, shares: Array, bodies: Array) -> None:
        centred = mean - mean.mean(0)
        shifts = [np.broadcast_to(axis, mean.shape) for axis in np.eye(3)]
        rigid = np.array([*shifts, *(np.cross(axis, centred) for axis in np.eye(3))])
        each_body = [rigid * (bodies == number)[:, None] for number in range(bodies.max() + 1)]
        motions = np.concatenate([*each_body, centred[None]])
        self.roots = np.repeat(np.sqrt(shares), 3).astype(mean.dtype)
        basis = np.linalg.qr((motions.reshape(len(motions), -1) * self.roots).T)[0]
        self._poses = basis.T.astype(mean.dtype, order="C")

    @staticmethod
    def of(mean: Array, template: Template[Any], appearance: float) -> Residuals:
        """About (N, C) `mean` values, with the weight `appearance` on their intensities."""
        if appearance:
            return _WithAppearance(mean, template, appearance)
        return Residuals(mean[:, POSITION], template.shares, template.bodies)

    def __call__(self, values: Array, centre: Array | None = None) -> Array:
        """(S, 3N) about the subjects' mean, or about another (N, 3) `centre`."""
        rows = values[..., POSITION].reshape(len(values), -1)
        rows = (rows - (rows.mean(0) if centre is None else centre.ravel())) * self.roots
        rows -= (rows @ self._poses.T) @ self._poses
        return rows

    def add_gradient(self, gradient: Array, by_rows: Array) -> None:
        gradient[..., POSITION] += (by_rows * self.roots).reshape(len(gradient), -1, 3)


class _WithAppearance(Residuals):
    """Rows that hold intensities after the coordinates (thesis 9.1), so that they share modes."""

    def __init__(self, mean: Array, template: Template[Any], weight: float) -> None:
        shares, channels = template.shares, template.channels.appearance
        super().__init__(mean[:, POSITION], shares, template.bodies)
        self._channels, self._usual = channels, mean[:, channels]
        roots = np.sqrt(weight * shares / self._usual.shape[1])
        self._scales = (tuning.INTENSITY_SCALE * roots[:, None]).astype(mean.dtype)

    def __call__(self, values: Array, centre: Array | None = None) -> Array:
        own = values[..., self._channels]
        offsets = (own - (own.mean(0) if centre is None else self._usual)) * self._scales
        return np.hstack([super().__call__(values, centre), offsets.reshape(len(values), -1)])

    def add_gradient(self, gradient: Array, by_rows: Array) -> None:
        by_shape, by_intensity = np.hsplit(by_rows, [len(self.roots)])
        super().add_gradient(gradient, by_shape)
        by_intensity = by_intensity.reshape(len(gradient), *self._usual.shape)
        gradient[..., self._channels] += by_intensity * self._scales


def gram_matrix(rows: Array) -> Array:
    """(S, S) whose eigenvalues are the variances of the rows' modes."""
    return (rows @ rows.T).astype(float) / (len(rows) - 1)


def shape_term(objective: Objective, residuals: Residuals) -> Term:
    def term(values: Array, gradient: Array) -> float:
        rows = residuals(values)
        value, by_gram = objective(gram_matrix(rows))
        by_gram = 2 * (by_gram - by_gram.mean(0)) / (len(rows) - 1)
        residuals.add_gradient(gradient, by_gram.astype(rows.dtype) @ rows)
        return value

    return term


def frozen_modes(objective: Objective, rows: Array) -> tuple[Array, Array]:
    """Orthonormal (M, 3N) modes of a cohort's (S, 3N) residuals, and their (M + 1,) stiffness.

    A stiffness is the objective's slope along a mode. The last is for directions in which the
    cohort does not vary, which are as stiff as its smallest mode.
    """
    gram = gram_matrix(rows)
    variances, vectors = np.linalg.eigh(gram)
    vectors = vectors[:, :0:-1]
    slopes = np.einsum("sm,st,tm->m", vectors, objective(gram)[1], vectors)
    count = min(
        tuning.MOST_FROZEN_MODES, int((variances > 1e-6 * variances[-1] + 1e-12).sum()), len(slopes)
    )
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
