"""Principal components of aligned shapes."""

import numpy as np

from ..shapes import Array

# A mode with less than this share of the first one's variance is rounding error.
_NEGLIGIBLE = 1e-12


def principal_components(shapes: Array) -> tuple[Array, Array, Array]:
    """The mean (N, 3), orthonormal modes (M, N, 3) and falling variances (M,) of (S, N, 3) shapes.

    Variances are in mm², summed over all points. Each mode's largest coordinate is positive.
    """
    mean = shapes.mean(0)
    rows = (shapes - mean).reshape(len(shapes), -1)
    wide = rows.shape[0] <= rows.shape[1]
    values, vectors = np.linalg.eigh(rows @ rows.T if wide else rows.T @ rows)
    values, vectors = values[::-1], vectors[:, ::-1].T
    floor = _NEGLIGIBLE * max(values[0], 1e-6 * ((mean - mean.mean(0)) ** 2).sum())
    rank = min(int((values > floor).sum()), len(shapes) - 1)
    values, vectors = values[:rank], vectors[:rank]
    modes = vectors @ rows / np.sqrt(values)[:, None] if wide else vectors
    modes = modes * np.sign(np.take_along_axis(modes, np.abs(modes).argmax(1)[:, None], 1))
    return mean, modes.reshape(rank, *mean.shape), values / max(len(shapes) - 1, 1)
