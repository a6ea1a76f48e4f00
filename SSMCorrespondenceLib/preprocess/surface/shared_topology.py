"""The pieces, open rims and handles that a cohort shares, and that so are anatomy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...shapes import Array
from .survey import Survey, Surveyed, area_of

# A piece, rim or handle is anatomy when at least this share of the subjects has it.
_SHARED = 0.75
# A piece with this share of the largest one's area is a body, and anatomy if half have it.
BODY = 0.2
# Specks are one body if their areas agree within this factor, and their distances from the
# centre, along the structure's own axes, within this share of its radius.
_SAME_SIZE, _SAME_PLACE = 2.5, 0.3


@dataclass(frozen=True)
class Topology:
    """The numbers of `pieces` in each structure, and of `boundary_loops` and `handles` in all."""

    pieces: tuple[int, ...]
    boundary_loops: int
    handles: int

    @classmethod
    def shared_by(cls, surveys: Sequence[Survey]) -> Topology:
        if not surveys:
            return cls((), 0, 0)
        by_structure = zip(*(each.structures for each in surveys), strict=True)
        pieces = tuple(map(_shared_pieces, by_structure))
        kept = [
            [
                piece
                for own, count in zip(each.structures, pieces, strict=True)
                for piece in own.pieces[:count]
            ]
            for each in surveys
        ]
        boundary_loops = _shared(sum(len(piece.boundary_loops) for piece in own) for own in kept)
        return cls(
            pieces, boundary_loops, _shared(sum(piece.handles for piece in own) for own in kept)
        )

    def missing_pieces(self, survey: Survey) -> dict[str, int]:
        """By the name of each structure that lacks any."""
        pairs = zip(survey.structures, self.pieces, strict=True)
        lacks = {own.name: count - len(own.pieces) - len(own.small) for own, count in pairs}
        return {name: count for name, count in lacks.items() if count > 0}


def _shared(counts: Iterable[int], share: float = _SHARED) -> int:
    falling = sorted(counts, reverse=True)
    return int(falling[int(np.ceil(share * len(falling))) - 1])


def _shared_pieces(cohort: Sequence[Surveyed]) -> int:
    """How many pieces of one structure are anatomy.

    Dropping a whole body from some subjects, because it is fused in others, would spoil the model,
    so bodies need only half of the cohort. Noise leaves specks in everyone, so specks must agree.
    """
    bodies = (sum(each.area >= BODY * own.pieces[0].area for each in own.pieces) for own in cohort)
    count = max(
        _shared(len(own.pieces) for own in cohort), _shared(bodies, 0.5 + 0.5 / len(cohort))
    )
    while True:
        seen = [
            _signature(own, count) for own in cohort if len(own.pieces) + len(own.small) > count
        ]
        if len(seen) < _SHARED * len(cohort):
            return count
        alike = (np.abs(seen - np.median(seen, 0)) < 1).all(1)
        if alike.sum() < _SHARED * len(cohort):
            return count
        count += 1


def _signature(own: Surveyed, rank: int) -> Array:
    """(4,) the size and place of the piece of that rank, in units of what is tolerated."""
    first, other = own.pieces[0].working, [*(each.exact for each in own.pieces), *own.small][rank]
    variances, axes = np.linalg.eigh(np.cov(first.vertices.T))
    place = np.abs((other.vertices.mean(0) - first.vertices.mean(0)) @ axes)
    size = np.log(area_of(other) / own.pieces[0].area) / np.log(_SAME_SIZE)
    return np.append(place / (_SAME_PLACE * np.sqrt(variances.sum())), size)
