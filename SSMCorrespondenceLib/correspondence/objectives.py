"""What a correspondence minimises, as functions of the cohort's Gram matrix.

The matrix is (S, S): inner products of the centred shapes, each of unit root-mean-square radius,
over S - 1, so that its eigenvalues are the variances of the modes. Each objective returns its value
and its gradient with respect to that matrix.
"""

from collections.abc import Callable

import numpy as np

from ..shapes import Array
from .tuning import BLEND_LENGTH_WEIGHT, BLEND_VARIANCE_WEIGHT, CUT_OFF

Objective = Callable[[Array], tuple[float, Array]]

# Keeps a logarithm finite for a cohort of identical shapes.
_FLOOR = 1e-5


def _of_eigenvalues(
    gram: Array, each: Callable[[Array], tuple[Array, Array]]
) -> tuple[float, Array]:
    variances, vectors = np.linalg.eigh(gram)
    costs, slopes = each(np.maximum(variances, 0))
    return float(costs.sum()), (vectors * slopes) @ vectors.T


def description_length(gram: Array) -> tuple[float, Array]:
    """Thodberg's form of MDL (thesis 4.13)."""

    def each(variances: Array) -> tuple[Array, Array]:
        above = np.maximum(variances, CUT_OFF)
        return np.log(above / CUT_OFF) + variances / above, 1 / above

    return _of_eigenvalues(gram, each)


def total_variance(gram: Array) -> tuple[float, Array]:
    """The trace (thesis 4.7)."""
    return float(np.trace(gram)), np.eye(len(gram))


def log_determinant(gram: Array) -> tuple[float, Array]:
    """Kotcheff and Taylor's objective (thesis 4.10), with the cut-off as their epsilon."""
    return _of_eigenvalues(gram, lambda each: (np.log1p(each / CUT_OFF), 1 / (each + CUT_OFF)))


def kernel_description_length(gram: Array) -> tuple[float, Array]:
    """MDL of the modes of a Gaussian kernel (thesis 9.2.5).

    The kernel's variance is the mean squared distance between two shapes. It is scaled so that a
    much wider kernel would give back the linear modes, and so the cut-off keeps its meaning.
    """
    degrees, own = len(gram) - 1, np.diag(gram)
    width = 2 * np.trace(gram) + CUT_OFF
    exponents = degrees * (own + own[:, None] - gram - gram.T) / (2 * width)
    kernel = np.exp(-exponents)
    value, by_centred = description_length(_centred(kernel) * width / degrees)
    weighed = _centred(by_centred) * kernel
    by_width = (weighed * (1 + exponents)).sum() / degrees
    return value, weighed + np.diag(2 * by_width - weighed.sum(1))


def _centred(matrix: Array) -> Array:
    return matrix - matrix.mean(0) - matrix.mean(1, keepdims=True) + matrix.mean()


def entropy(gram: Array) -> tuple[float, Array]:
    """MEM (thesis 5.10): each mode's variance times the entropy of its scores' probabilities.

    The Gaussian densities of 5.9 are normalised over the subjects, as Shannon's 5.8 requires.
    """
    variances, vectors = np.linalg.eigh(gram)
    exponents = -(len(gram) - 1) / 2 * vectors**2
    logs = exponents - np.log(np.exp(exponents).sum(0))
    probabilities = np.exp(logs)
    entropies = -(probabilities * logs).sum(0)
    by_vector = variances * probabilities * (logs + entropies) * (len(gram) - 1) * vectors
    gaps = variances - variances[:, None]
    # Where two variances meet, their modes are arbitrary and the cost is not smooth.
    softening = 1e-4 * (np.abs(variances) + np.abs(variances[:, None])) + 1e-150
    inner = np.diag(entropies) + (vectors.T @ by_vector) * gaps / (gaps**2 + softening**2)
    return float(variances @ entropies), vectors @ (inner + inner.T) @ vectors.T / 2


def _logarithmic(objective: Objective, weight: float) -> Objective:
    """The same minimum on a scale that is the same for tight and loose cohorts."""

    def scaled(gram: Array) -> tuple[float, Array]:
        value, gradient = objective(gram)
        return weight * float(np.log1p(value / _FLOOR)), weight * gradient / (value + _FLOOR)

    return scaled


def _per_mode(objective: Objective, weight: float) -> Objective:
    """The same minimum on a scale that is the same for small and large cohorts."""

    def scaled(gram: Array) -> tuple[float, Array]:
        value, gradient = objective(gram)
        return weight * value / (len(gram) - 1), weight * gradient / (len(gram) - 1)

    return scaled


def _blend(gram: Array) -> tuple[float, Array]:
    length, by_length = _per_mode(description_length, BLEND_LENGTH_WEIGHT)(gram)
    spread, by_spread = _logarithmic(total_variance, BLEND_VARIANCE_WEIGHT)(gram)
    return length + spread, by_length + by_spread


OBJECTIVES: dict[str, Objective] = {
    "blend": _blend,
    "mem": _logarithmic(entropy, 1.0),
    "mdl": _per_mode(description_length, 1.0),
    "trace": _logarithmic(total_variance, 1.0),
    "determinant": _per_mode(log_determinant, 1.0),
    "kernel-mdl": _per_mode(kernel_description_length, 1.0),
}
"""Each is scaled so that a tenth less variance gains about 0.1, and one set of guards suits all."""
