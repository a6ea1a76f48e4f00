"""Which subjects to mark: the medoids of the cohort's shapes."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from ...errors import InputError
from ...model import ShapeModel
from ...shapes import Array
from ..quality.verdicts import judge

# A larger cohort is represented by this many of its subjects, which bounds time and memory.
_MOST_SUBJECTS = 2000
# Rounds of exchanging a medoid for a better one. Few are needed after the greedy start.
_MOST_ROUNDS = 20


def suggest_subjects(model: ShapeModel, count: int = 5) -> tuple[str, ...]:
    """The names of `count` subjects to mark, such that every subject is like one of them.

    The one that stands for most subjects comes first. Copies are never suggested, and flagged
    subjects only if there are too few others. A small cohort gives all its subjects.
    """
    if count < 1:
        raise InputError("count", f"It is {count}.", "Ask for at least one subject.")
    numbers = model.distinct[:: 1 + (len(model.distinct) - 1) // _MOST_SUBJECTS]
    count = min(count, len(numbers))
    flagged = {each.name for each in judge(model) if each.flagged}
    sound = np.flatnonzero([model.names[at] not in flagged for at in numbers])
    candidates = sound if len(sound) >= count else np.arange(len(numbers))
    # The modes are orthonormal, so these lie as far apart as the aligned shapes do.
    places = model.scores[numbers] * np.sqrt(model.variances)
    chosen = candidates[k_medoids(cdist(places[candidates], places), count)]
    return tuple(model.names[at] for at in numbers[chosen])


def k_medoids(distances: Array, count: int) -> list[int]:
    """The rows of (candidates, subjects) `distances` that leave each subject nearest to one.

    They are added greedily and then exchanged, as in PAM. The largest cluster's comes first.

    >>> line = np.array([0, 1, 2, 50, 51, 52, 53, 54.0])
    >>> k_medoids(abs(line[:, None] - line), 2)
    [5, 1]
    """

    def best_beside(others: list[int]) -> int:
        costs = np.minimum(distances, distances[others].min(0, initial=np.inf)).sum(1)
        costs[others] = np.inf
        return int(costs.argmin())

    chosen: list[int] = []
    for _ in range(count):
        chosen.append(best_beside(chosen))
    for _ in range(_MOST_ROUNDS):
        before = list(chosen)
        for at in range(count):
            chosen[at] = best_beside(chosen[:at] + chosen[at + 1 :])
        if chosen == before:
            break
    sizes = np.bincount(distances[chosen].argmin(0), minlength=count)
    return [chosen[at] for at in np.argsort(-sizes, kind="stable")]
