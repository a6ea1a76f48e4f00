"""The pieces, boundary loops and handles that a cohort shares, which are taken to be anatomy."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ...shapes import Array
from . import tuning
from .survey import Survey, SurveyedStructure, area_of, mostly_touching


@dataclass(frozen=True)
class Topology:
    """The numbers of `pieces` in each structure, and of `boundary_loops` and `handles` in all.

    An `intricate` cohort has no topology that repair could reach, and nor has one whose structures
    are `touching`. Each structure then counts as one piece, however many it has.
    """

    pieces: tuple[int, ...]
    boundary_loops: int
    handles: int
    intricate: bool = False
    touching: bool = False

    @property
    def by_consensus(self) -> bool:
        """The subjects are left as they are, and vote on the topology of their template."""
        return self.intricate or self.touching

    @classmethod
    def shared_by(cls, surveys: Sequence[Survey]) -> Topology:
        if not surveys:
            return cls((), 0, 0)
        if mostly_touching(surveys):
            return cls((1,) * len(surveys[0].structures), 0, 0, touching=True)
        by_structure = zip(*(each.structures for each in surveys), strict=True)
        pieces = tuple(map(_count_shared_pieces, by_structure))
        kept = [
            [
                piece
                for own, count in zip(each.structures, pieces, strict=True)
                for piece in own.pieces[:count]
            ]
            for each in surveys
        ]
        boundary_loops = _count_shared(
            sum(len(piece.boundary_loops) for piece in own) for own in kept
        )
        handles = [sum(piece.handles for piece in own) for own in kept]
        shared = _count_shared(handles)
        repairable = _count_shared(not any(piece.intricate for piece in own) for own in kept)
        # Cutting the thinnest handles leaves equal numbers, but not always the same ones.
        if not repairable or (shared > 1 and len(set(handles)) > 1):
            return cls((1,) * len(pieces), 0, shared, intricate=True)
        return cls(pieces, boundary_loops, shared)

    def missing_pieces(self, survey: Survey) -> dict[str, int]:
        """How many pieces a subject lacks, by the name of each structure that lacks any."""
        pairs = zip(survey.structures, self.pieces, strict=True)
        lacks = {own.name: count - len(own.pieces) - len(own.small) for own, count in pairs}
        return {name: count for name, count in lacks.items() if count > 0}


def _count_shared(counts: Iterable[int], share: float = tuning.ANATOMY_SHARE) -> int:
    """The largest count that at least this `share` of the subjects reach."""
    descending = sorted(counts, reverse=True)
    return int(descending[int(np.ceil(share * len(descending))) - 1])


def _count_shared_pieces(cohort: Sequence[SurveyedStructure]) -> int:
    """How many pieces of one structure are anatomy.

    Dropping a whole body from some subjects, because it is fused in others, would spoil the model,
    so bodies need only half of the cohort. Noise leaves specks in everyone, so specks must agree.
    """
    bodies = (
        sum(each.area >= tuning.BODY_AREA_SHARE * own.pieces[0].area for each in own.pieces)
        for own in cohort
    )
    count = max(
        _count_shared(len(own.pieces) for own in cohort),
        _count_shared(bodies, 0.5 + 0.5 / len(cohort)),
    )
    while True:
        seen = [
            _size_and_place(own, count)
            for own in cohort
            if len(own.pieces) + len(own.small) > count
        ]
        if len(seen) < tuning.ANATOMY_SHARE * len(cohort):
            return count
        alike = (np.abs(seen - np.median(seen, 0)) < 1).all(1)
        if alike.sum() < tuning.ANATOMY_SHARE * len(cohort):
            return count
        count += 1


def _size_and_place(own: SurveyedStructure, rank: int) -> Array:
    """(4,) position and log area of the piece of that size rank, divided by their tolerances."""
    first, other = own.pieces[0].working, [*(each.exact for each in own.pieces), *own.small][rank]
    variances, axes = np.linalg.eigh(np.cov(first.vertices.T))
    place = np.abs((other.vertices.mean(0) - first.vertices.mean(0)) @ axes)
    size = np.log(area_of(other) / own.pieces[0].area) / np.log(tuning.SPECK_SIZE_RATIO)
    return np.append(place / (tuning.SPECK_PLACE_SHARE * np.sqrt(variances.sum())), size)
