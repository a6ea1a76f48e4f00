"""The recursive reparameterisation of a curve (thesis 5.1.2).

Each node lies at a fraction of the way between its two parents. A parameter is that fraction's
logit, less its value at equal spacing, so any parameters whatever keep the nodes in order.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from functools import cache

import numpy as np

from ...shapes import Array
from .tuning import FIRST_TRIM, MOST_TRIM

# The start of a closed curve moves as far for one unit as the first node between parents does.
_START_SCALE = 0.25

PullBack = Callable[[Array], Array]


class Hierarchy:
    """`gaps` between the nodes of one line, whose `ends` are "closed", "fixed" or "free".

    The parameters are those of the inner nodes, parents first, and then of the start of a closed
    line or of two free ends. `depths` gives each one's level, which is 0 for those last.
    """

    def __init__(self, gaps: int, ends: str) -> None:
        self.gaps, self.ends = gaps, ends
        self.nodes = gaps + (ends != "closed")
        self._before, self._after = np.zeros((2, gaps - 1, gaps))
        depths: list[int] = []
        spans = deque([(0, gaps, 1)])
        while spans:
            low, high, depth = spans.popleft()
            if high - low > 1:
                middle = (low + high) // 2
                self._before[len(depths), low:middle] = self._after[len(depths), middle:high] = 1
                depths.append(depth)
                spans += [(low, middle, depth + 1), (middle, high, depth + 1)]
        self._even = np.log(self._before.sum(1) / self._after.sum(1))
        self.depths = np.array(depths + [0] * {"closed": 1, "fixed": 0, "free": 2}[ends])

    def places(self, parameters: Array) -> tuple[Array, PullBack]:
        """(S, nodes) rising fractions of length, and what takes their gradient to `parameters`."""
        inner, outer = np.split(parameters, [self.gaps - 1], axis=1)
        fractions = _logistic(inner + self._even)
        gaps = np.exp(np.log(fractions) @ self._before + np.log1p(-fractions) @ self._after)
        along = np.zeros((len(gaps), self.gaps + 1))
        np.cumsum(gaps, axis=1, out=along[:, 1:])
        along = along[:, : self.nodes]
        start, span = np.zeros((len(gaps), 1)), np.ones((len(gaps), 1))
        if self.ends == "closed":
            start = _START_SCALE * outer
        elif self.ends == "free":
            trims = MOST_TRIM * _logistic(outer + FIRST_TRIM)
            start, span = trims[:, :1], 1 - trims.sum(1, keepdims=True)

        def pull_back(gradient: Array) -> Array:
            by_logs = np.zeros_like(gaps)
            by_logs[:, : self.nodes - 1] = gradient[:, :0:-1].cumsum(1)[:, ::-1]
            by_logs *= gaps * span
            before, after = by_logs @ self._before.T, by_logs @ self._after.T
            columns = [before - fractions * (before + after)]
            total = gradient.sum(1)
            if self.ends == "closed":
                columns.append(_START_SCALE * total)
            elif self.ends == "free":
                by_span = (gradient * along).sum(1)
                by_trims = np.column_stack([total - by_span, -by_span])
                columns.append(by_trims * trims * (1 - trims / MOST_TRIM))
            return np.column_stack(columns)

        return start + span * along, pull_back

    def parameters(self, places: Array) -> Array:
        """The (S, D) parameters that give (S, nodes) rising places, as nearly as any do."""
        outer = np.empty((len(places), 0))
        if self.ends == "closed":
            outer, places = (
                places[:, :1] / _START_SCALE,
                np.column_stack([places, places[:, 0] + 1]),
            )
        elif self.ends == "free":
            trims = np.column_stack([places[:, 0], 1 - places[:, -1]]) / MOST_TRIM
            trims = trims.clip(0.02, 0.9)
            outer = np.log(trims / (1 - trims)) - FIRST_TRIM
        gaps = np.maximum(np.diff(places), 1e-3 / self.gaps)
        return np.hstack(
            [np.log((gaps @ self._before.T) / (gaps @ self._after.T)) - self._even, outer]
        )


hierarchy = cache(Hierarchy)


def _logistic(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.clip(logits, -30, 30)))
