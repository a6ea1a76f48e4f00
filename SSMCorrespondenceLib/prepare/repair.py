"""What a cohort shares is anatomy. Everything else in a subject's topology is repaired."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.connectivity import genus
from ..geometry.remesh import even_edge, subdivided
from ..shapes import Array, Surface
from ..wording import about, counted
from .survey import Piece, Survey, Surveyed, area_of, volume_of
from .topology import capped, thinnest_handle, with_fewer_handles

# A piece, rim or handle is anatomy when at least this share of the subjects has it.
_SHARED = 0.75
# A piece with this share of the largest one's area is a body, and anatomy if half have it.
_BODY = 0.2
# Specks are one body if their areas agree within this factor, and their distances from the
# centre, along the structure's own axes, within this share of its radius.
_SAME_SIZE, _SAME_PLACE = 2.5, 0.3


@dataclass(frozen=True)
class Topology:
    """How many `pieces` each structure has, and how many open `rims` and `handles` there are."""

    pieces: tuple[int, ...]
    rims: int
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
        rims = _shared(sum(len(piece.rims) for piece in own) for own in kept)
        return cls(pieces, rims, _shared(sum(piece.handles for piece in own) for own in kept))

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
    bodies = (sum(each.area >= _BODY * own.pieces[0].area for each in own.pieces) for own in cohort)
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


@dataclass(frozen=True, eq=False)
class Repaired:
    """A subject's kept `pieces`, and their working `meshes` with the cohort's topology, LPS mm.

    `conforms` is false if it lacks a rim or a handle.
    """

    pieces: list[Piece]
    meshes: list[Surface]
    conforms: bool
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def repaired(survey: Survey, topology: Topology) -> Repaired:
    pieces: list[Piece] = []
    notes: list[str] = []
    warnings: list[str] = []
    for number, (own, count) in enumerate(zip(survey.structures, topology.pieces, strict=True)):
        adopted = own.small[: max(count - len(own.pieces), 0)]
        kept = [*own.pieces[:count], *(Piece.of(number, each, 0) for each in adopted)]
        specks = own.specks - len(adopted)
        said = [*own.notes, *[f"Removed {counted(specks, 'speck')}."] * bool(specks)]
        said += [note for each in kept for note in each.notes]
        notes += [about(own.name, each) for each in said]
        warnings += [about(own.name, each) for each in (*own.warnings, *_left_out(own, count))]
        pieces += kept
    rims = sorted((length for piece in pieces for length in piece.rims), reverse=True)
    spare_rims = len(rims) - topology.rims
    spare_handles = sum(piece.handles for piece in pieces) - topology.handles
    meshes = [piece.working for piece in pieces]
    if spare_rims > 0:
        meshes = [capped(mesh, rims[topology.rims] * (1 + 1e-9)) for mesh in meshes]
    for _ in range(spare_handles):
        thinnest = int(np.argmin(list(map(thinnest_handle, meshes)))) if len(meshes) > 1 else 0
        mesh = meshes[thinnest]
        meshes[thinnest] = with_fewer_handles(mesh, genus(mesh.triangles) - 1)
    for number, own in enumerate(survey.structures):
        pairs = [each for each in zip(pieces, meshes, strict=True) if each[0].structure == number]
        holes = [rim for piece, _ in pairs for rim in piece.rims if rim in rims[topology.rims :]]
        if holes:
            large = max(holes) > 0.5 * np.sqrt(sum(piece.area for piece, _ in pairs))
            sentence = f"Closed {counted(len(holes), 'hole')}, up to {max(holes):.3g} mm round."
            (warnings if large else notes).append(about(own.name, sentence))
        if spare_handles > 0 and (cut := sum(p.handles - genus(m.triangles) for p, m in pairs)):
            notes.append(about(own.name, f"Removed {counted(cut, 'handle')}."))
        if not topology.rims and own.volume > 0:
            kept_volume = sum(
                volume_of(capped(piece.exact)) + volume_of(mesh) - volume_of(capped(piece.working))
                for piece, mesh in pairs
            )
            if abs(change := 100 * (kept_volume / own.volume - 1)) >= 0.5:
                notes.append(about(own.name, f"Repair changed its volume by {change:+.1f}%."))
    if spare_rims < 0 or spare_handles < 0:
        warnings.append("It lacks an opening that most subjects have, so it may match them badly.")
    meshes = [
        mesh if mesh is piece.working else _even(mesh)
        for mesh, piece in zip(meshes, pieces, strict=True)
    ]
    conforms = spare_rims >= 0 and spare_handles >= 0
    return Repaired(pieces, meshes, conforms, tuple(notes), tuple(warnings))


def _left_out(own: Surveyed, count: int) -> Iterator[str]:
    for piece in own.pieces[count:]:
        share = piece.area / sum(each.area for each in own.pieces)
        sentence = (
            f"A separate piece with {share:.0%} of the surface was left out, "
            "because most subjects have no such piece."
        )
        fused = (
            " If it is joined to the rest in them, give it a label of its own and use --separate."
        )
        yield sentence + fused * (piece.area >= _BODY * own.pieces[0].area)


def _even(mesh: Surface) -> Surface:
    """With its caps cut into triangles like the rest."""
    edge = even_edge(mesh.vertices, mesh.triangles, len(mesh.vertices))
    return Surface(*subdivided(mesh.vertices, mesh.triangles, 2 * edge))
