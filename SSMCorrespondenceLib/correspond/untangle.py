"""Local faults in one subject's landmarks, worked out where they are and nowhere else."""

from __future__ import annotations

import numpy as np

from ..geometry.connectivity import neighbour_average
from ..map.sliding import Sliding
from ..shapes import Array
from .cost import Alignment
from .lattice import Lattice
from .optimiser import minimise

# Each attempt: rings of landmarks round a fold that may move, and the softness of the barrier.
_ATTEMPTS = ((2, 0.2), (3, 0.05), (5, 0.3), (5, 0.03))


def untangled(placement: Sliding, lattice: Lattice, rest: Array) -> Sliding:
    """The placement with the fewest folds that the guards, against that `rest` shape, find."""
    best, folded = placement, lattice.strain.folded(placement.values)[0]
    fewest = folded.sum()
    for rings, softness in _ATTEMPTS:
        if not fewest:
            break
        placement = relaxed(placement, lattice, rest, lattice.cells[folded], rings, softness)
        folded = lattice.strain.folded(placement.values)[0]
        if folded.sum() < fewest:
            best, fewest = placement, folded.sum()
    return best


def relaxed(
    placement: Sliding, lattice: Lattice, rest: Array, seeds: Array, rings: int, softness: float
) -> Sliding:
    """Minimise the guards alone, over the landmarks within `rings` of the numbered `seeds`."""
    average = neighbour_average(lattice.cells).astype(np.float32)
    near = np.isin(np.arange(len(lattice.mean)), seeds).astype(np.float32)
    for _ in range(rings):
        near = average @ near
    free = (near > 0)[:, None]

    def smooth(step: Array) -> Array:
        own = free * step[0]
        return (free * (0.3 * own + average @ (average.T @ own)))[None]

    cost = Alignment(placement.values, lattice.mean).cost(lattice.guards(rest, softness))
    return minimise(placement, cost, smooth, iterations=20, stride=lattice.spacing, tolerance=1e-5)
