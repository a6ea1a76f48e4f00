"""The terms of the cost that every domain shares, and their sum.

A term takes aligned (S, N, C) values, laid out as in `shapes.channels`, adds its gradient to an
array of the same shape, and returns its cost. Shapes have unit root-mean-square radius.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ..geometry.similarity import kabsch, rms_radius
from ..shapes import Array
from ..shapes.channels import POSITION, VECTORS
from .objectives import Objective
from .optimiser import Cost

Term = Callable[[Array, Array], float]


class Alignment:
    """Similarities that lay the subjects on their mean, or on a given centred (N, 3) `target`.

    They are held while one level is optimised; `Residuals` discounts what pose changes meanwhile.
    """

    def __init__(self, values: Array, target: Array | None = None) -> None:
        points = values[..., POSITION].astype(float)
        self._centres = points.mean(1, keepdims=True)
        scales = 1 / rms_radius(points)[:, None, None]
        points = (points - self._centres) * scales
        mean = points.mean(0) if target is None else target
        for _ in range(2 if target is None else 1):
            rotations = kabsch(points.mT @ mean)
            mean = (points @ rotations).mean(0)
        self._matrices = np.tile(np.eye(values.shape[2], dtype=values.dtype), (len(values), 1, 1))
        for vector in VECTORS:
            self._matrices[:, vector, vector] = rotations
        self._matrices[:, POSITION] *= scales

    def __call__(self, values: Array) -> Array:
        """Aligned values, with the positions centred."""
        aligned = values @ self._matrices
        aligned[..., POSITION] = self.centred(values[..., POSITION])
        return aligned

    def centred(self, points: Array) -> Array:
        """(S, K, 3) points of the subjects, where they lie among the aligned values."""
        return self.as_terms_see(points - self._centres)

    def as_terms_see(self, points: Array) -> Array:
        """(S, K, 3) points of the subjects, turned and scaled like the values in `cost`."""
        return points @ self._matrices[:, POSITION, POSITION]

    def cost(self, terms: Sequence[Term]) -> Cost:
        """The sum of the terms, as a function of unaligned values."""
        backward = np.ascontiguousarray(self._matrices.mT)

        def total(values: Array) -> tuple[float, Array]:
            aligned = values @ self._matrices
            gradient = np.zeros_like(aligned)
            return sum(term(aligned, gradient) for term in terms), gradient @ backward

        return total


class Residuals:
    """Shapes as rows whose inner products are mean squared differences in shape alone.

    `shares` (N,) sum to one and say how much of the shape each landmark stands for. Small shifts,
    turns and scalings about the (N, 3) `mean` are projected out.
    """

    def __init__(self, mean: Array, shares: Array) -> None:
        centred = mean - mean.mean(0)
        shifts = [np.broadcast_to(axis, mean.shape) for axis in np.eye(3)]
        motions = np.array([*shifts, *(np.cross(axis, centred) for axis in np.eye(3)), centred])
        self.roots = np.repeat(np.sqrt(shares), 3).astype(mean.dtype)
        basis = np.linalg.qr((motions.reshape(7, -1) * self.roots).T)[0]
        self._poses = basis.T.astype(mean.dtype, order="C")

    def __call__(self, values: Array, centre: Array | None = None) -> Array:
        """(S, 3N) about the subjects' mean, or about another (N, 3) `centre`."""
        rows = values[..., POSITION].reshape(len(values), -1)
        rows = (rows - (rows.mean(0) if centre is None else centre.ravel())) * self.roots
        rows -= (rows @ self._poses.T) @ self._poses
        return rows

    def add_gradient(self, gradient: Array, by_rows: Array) -> None:
        gradient[..., POSITION] += (by_rows * self.roots).reshape(len(gradient), -1, 3)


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


def guide_term(blend: Array, targets: Array, weight: float) -> Term:
    """Draws the places that (K, N) `blend` picks among the landmarks to (S, K, 3) given targets.

    A subject without guides has NaN for them.
    """

    def term(values: Array, gradient: Array) -> float:
        offsets = np.nan_to_num(blend @ values[..., POSITION] - targets)
        gradient[..., POSITION] += blend.T @ (2 * weight / len(values) * offsets)
        return weight * float((offsets**2).sum()) / len(values)

    return term
