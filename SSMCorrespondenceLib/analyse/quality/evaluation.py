"""Generalisation, specificity and compactness (thesis 4.1), per number of modes.

Each is a root-mean-square distance between corresponding points, in mm. All three come from the
subjects' principal coordinates, so their cost does not depend on the number of points.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model import ShapeModel
from ...shapes.arrays import Array, freeze

MOST_MODES = 30
# Leave-one-out models are exact up to this rank. Beyond it, the lesser modes are pooled.
_EXACT_RANK = 64
_BATCH = 256


@dataclass(frozen=True, eq=False)
class Curve:
    """One measure against the number of modes. Lower is better.

    Attributes:
        modes: (K,) the numbers of modes, 1 to K.
        values: (K,) mm.
        errors: (K,) their standard errors, mm.
        samples: (C, K) mm for each distinct subject or random shape, for paired tests.
    """

    modes: Array
    values: Array
    errors: Array
    samples: Array

    def __post_init__(self) -> None:
        freeze(self, modes=int, values=float, errors=float, samples=float)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The three measures of one model.

    Attributes:
        generalisation: how far a subject lies from its reconstruction by a model of the others.
        specificity: how far a random shape of the model lies from the nearest subject.
        compactness: the root of the variance per point that the first modes hold.
        from_mean: (C,) mm from each distinct subject to the mean of the others.
        rows: (S,) each member's place among the distinct subjects; a copy has its original's.
    """

    generalisation: Curve
    specificity: Curve
    compactness: Curve
    from_mean: Array
    rows: Array

    def __post_init__(self) -> None:
        freeze(self, from_mean=float, rows=int)

    @property
    def curves(self) -> dict[str, Curve]:
        names = ("generalisation", "specificity", "compactness")
        return {name: getattr(self, name) for name in names}


def evaluate(
    model: ShapeModel, most_modes: int = MOST_MODES, samples: int = 1000, seed: int = 0
) -> Evaluation:
    """Measure a model on its own members, with `samples` random shapes for specificity.

    A seed gives every model the same random coefficients, so that samples pair up. A curve is
    empty where it has no meaning: generalisation needs three subjects, and the others two.
    Copies of a subject count once.
    """
    coordinates = _principal_coordinates(model)
    count = len(coordinates)
    modes = min(most_modes, model.rank, coordinates.shape[1]) if count > 1 else 0
    left_out = _leave_one_out(coordinates, max(0, min(modes, count - 2)))
    return Evaluation(
        mean_curve(left_out[:, 1:]),
        mean_curve(_nearest_subject(coordinates, modes, samples, seed)),
        _compactness(coordinates[:, :modes]),
        left_out[:, 0],
        model.distinct.searchsorted(model.originals),
    )


def _principal_coordinates(model: ShapeModel) -> Array:
    """(C, R) the distinct subjects' coordinates along every mode, even truncated ones.

    They are scaled so that a distance between rows is a root-mean-square distance in mm.
    """
    is_truncated = len(model.counted) > 1 and model.variance_shares.sum() < 1 - 1e-6
    if is_truncated or not np.array_equal(model.counted, model.distinct):
        model = model.of_members(model.distinct)
    return model.scores[model.distinct] * np.sqrt(model.variances / len(model.mean))


def _leave_one_out(coordinates: Array, modes: int) -> Array:
    """(S, modes + 1) each subject's error under 0, 1, ... modes of a model of the others.

    Leaving out a subject y takes c y yᵀ from the diagonal scatter matrix and puts the subject at
    c y from the new mean, where c = S / (S - 1).
    """
    count = len(coordinates)
    factor = count / max(count - 1, 1)
    scatter = (coordinates**2).sum(0)
    kept = max(_EXACT_RANK, 2 * modes)
    diagonals = np.broadcast_to(scatter, coordinates.shape)
    if len(scatter) > kept:
        # Of the lesser modes, only the direction in which the subject lies is disturbed much.
        squares = coordinates[:, kept:] ** 2
        rest = np.maximum(squares.sum(1), np.finfo(float).tiny)
        diagonals = np.column_stack([diagonals[:, :kept], squares @ scatter[kept:] / rest])
        coordinates = np.column_stack([coordinates[:, :kept], np.sqrt(rest)])
    errors = np.zeros((count, modes + 1))
    for start in range(0, count, _BATCH):
        batch = slice(start, start + _BATCH)
        own = coordinates[batch]
        others = diagonals[batch, None] * np.eye(own.shape[1])
        values, vectors = np.linalg.eigh(others - factor * own[:, None] * own[:, :, None])
        along = np.einsum("sr,srm->sm", factor * own, vectors) ** 2
        # A direction in which the others do not vary is no mode of theirs.
        beyond = (along * (values <= 1e-12 * scatter.max(initial=0))).sum(1, keepdims=True)
        remaining = np.pad(along.cumsum(1)[:, ::-1], ((0, 0), (0, 1)))
        errors[batch] = np.sqrt(np.maximum(remaining[:, : modes + 1], beyond))
    return errors


def _nearest_subject(coordinates: Array, modes: int, samples: int, seed: int) -> Array:
    """(samples, modes) distances from random shapes of 1, 2, ... modes to the nearest subject."""
    draws = np.random.default_rng(seed).standard_normal((modes, samples, 1))
    squares = np.tile((coordinates**2).sum(1), (samples, 1))
    nearest = np.empty((samples, modes))
    for mode, (draw, subjects) in enumerate(zip(draws, coordinates.T, strict=False)):
        position = draw * subjects.std(ddof=1)
        squares += position * (position - 2 * subjects)
        nearest[:, mode] = squares.min(1)
    return np.sqrt(np.maximum(nearest, 0))


def mean_curve(samples: Array) -> Curve:
    """The mean and standard error of (C, K) samples, for 1 to K modes."""
    count, modes = samples.shape
    if not modes:
        return Curve(np.empty(0), np.empty(0), np.empty(0), samples)
    errors = samples.std(0) / np.sqrt(count - 1)
    return Curve(np.arange(1, modes + 1), samples.mean(0), errors, samples)


def _compactness(coordinates: Array) -> Curve:
    count, modes = coordinates.shape
    squares = (coordinates**2).cumsum(1)
    values = np.sqrt(squares.sum(0) / max(count - 1, 1))
    # Equation 4.6 gives the variance a relative error of sqrt(2 / S); its root has half of that.
    errors = values / np.sqrt(2 * max(count, 1))
    return Curve(np.arange(1, modes + 1), values, errors, np.sqrt(squares))
