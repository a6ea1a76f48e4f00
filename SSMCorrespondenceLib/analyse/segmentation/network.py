"""A small neural network that tells, from the intensities near a point, where the boundary lies.

Its weights are shared by the whole shape, so a few subjects give it many examples. Each site
scales and shifts the hidden units in its own way, which lets it learn its own kind of edge.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from ...shapes import Array

OFFSETS = np.linspace(-4, 4, 17, dtype=np.float32)
"""The distances to the boundary, in steps, between which the network chooses."""
_HIDDEN = (96, 48)
_BATCH = 256
_RATE = 6e-3
_DECAY = 0.05
_NOISE = 0.1


@dataclass(frozen=True, eq=False)
class Network:
    """`weights` between the layers, and each site's `gains` and `biases` in them, by name."""

    arrays: dict[str, Array]

    def offsets(self, intensities: Array, sites: Array) -> tuple[Array, Array]:
        """The (V,) mean and variance of the boundary's offset, from (V, F) intensities."""
        probabilities = self._forward(intensities.astype(np.float32), sites)[0][-1]
        mean = probabilities @ OFFSETS
        return mean, probabilities @ OFFSETS**2 - mean**2

    def gradients(self, intensities: Array, sites: Array, offsets: Array) -> dict[str, Array]:
        """Each array's gradient of the mean cross-entropy against the true (V,) `offsets`."""
        layers, sums = self._forward(intensities, sites)
        # An offset between two choices is shared between them.
        wanted = np.maximum(1 - np.abs(offsets[:, None] - OFFSETS) / (OFFSETS[1] - OFFSETS[0]), 0)
        error = (layers[-1] - wanted) / len(sites)
        size = len(self.arrays["biases0"]), len(sites)
        ones = np.ones(len(sites), np.float32)
        by_site = sparse.csc_array((ones, sites, np.arange(len(sites) + 1)), size)
        found = {}
        for depth in reversed(range(len(sums))):
            found[f"biases{depth}"] = by_site @ error
            found[f"gains{depth}"] = by_site @ (error * sums[depth])
            error *= 1 + self.arrays[f"gains{depth}"][sites]
            found[f"weights{depth}"] = layers[depth].T @ error
            if depth:
                error = error @ self.arrays[f"weights{depth}"].T * (layers[depth] > 0)
        return found

    def _forward(self, intensities: Array, sites: Array) -> tuple[list[Array], list[Array]]:
        """Each layer's values, the last being the offsets' probabilities, and its weighted sums."""
        layers, sums, count = [intensities], [], len(_HIDDEN) + 1
        for depth in range(count):
            sums.append(layers[-1] @ self.arrays[f"weights{depth}"])
            values = sums[-1] * (1 + self.arrays[f"gains{depth}"][sites])
            values += self.arrays[f"biases{depth}"][sites]
            layers.append(np.maximum(values, 0) if depth < count - 1 else values)
        odds = np.exp(layers[-1] - layers[-1].max(1, keepdims=True))
        return [*layers[:-1], odds / odds.sum(1, keepdims=True)], sums


def train(
    intensities: Array, sites: Array, offsets: Array, rounds: int, random: np.random.Generator
) -> Network:
    """Learn the (E,) `offsets` from (E, F) `intensities` at (E,) `sites`, by AdamW."""
    arrays = {}
    for depth, size in enumerate(pairwise([intensities.shape[1], *_HIDDEN, len(OFFSETS)])):
        arrays[f"weights{depth}"] = random.standard_normal(size, np.float32) / size[0] ** 0.5
        for name in ("gains", "biases"):
            arrays[f"{name}{depth}"] = np.zeros((sites.max() + 1, size[1]), np.float32)
    network = Network(arrays)
    means, squares = ({name: 0 * array for name, array in arrays.items()} for _ in range(2))
    noise = _NOISE * random.standard_normal((16 * _BATCH, intensities.shape[1]), np.float32)
    for done in range(1, rounds + 1):
        batch, start = random.integers(len(sites), size=_BATCH), random.integers(15 * _BATCH)
        seen = intensities[batch] + noise[start : start + _BATCH] * (2 * random.random())
        rate = _RATE * min(done / 50, 1) * (1 - done / rounds)
        for name, gradient in network.gradients(seen, sites[batch], offsets[batch]).items():
            means[name] += 0.1 * (gradient - means[name])
            # The floor keeps an idle unit's numbers from becoming denormal, and so slow.
            squares[name] += 0.01 * (gradient**2 + 1e-14 - squares[name])
            arrays[name] *= 1 - rate * _DECAY
            arrays[name] -= rate * means[name] / np.sqrt(squares[name])
    return network
