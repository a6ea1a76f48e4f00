"""What a cohort shares is anatomy. Everything else in a subject's topology is repaired."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.connectivity import genus
from ..geometry.remesh import even_edge, subdivided
from ..shapes import Surface
from ..wording import counted
from .survey import Piece, Survey, volume_of
from .topology import capped, thinnest_handle, with_fewer_handles

# A piece, rim or handle is anatomy when at least this share of the subjects has it.
_SHARED = 0.75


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
        counts = [np.bincount([piece.structure for piece in each.pieces]) for each in surveys]
        pieces = tuple(_shared(column) for column in np.transpose(counts))
        kept = [_largest(each, pieces) for each in surveys]
        rims = _shared(sum(len(piece.rims) for piece in own) for own in kept)
        return cls(pieces, rims, _shared(sum(piece.handles for piece in own) for own in kept))

    def missing_pieces(self, survey: Survey) -> int:
        return sum(self.pieces) - len(_largest(survey, self.pieces))


def _shared(counts: Iterable[int]) -> int:
    falling = sorted(counts, reverse=True)
    return int(falling[int(np.ceil(_SHARED * len(falling))) - 1])


def _largest(survey: Survey, counts: Sequence[int]) -> list[Piece]:
    return [
        piece
        for structure, count in enumerate(counts)
        for piece in [each for each in survey.pieces if each.structure == structure][:count]
    ]


@dataclass(frozen=True, eq=False)
class Repaired:
    """A subject's kept `pieces`, and their working `meshes` with the cohort's topology, LPS mm.

    `conforms` is false if it lacks a rim or a handle. `volume_change` is in percent.
    """

    pieces: list[Piece]
    meshes: list[Surface]
    conforms: bool
    volume_change: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def repaired(survey: Survey, topology: Topology) -> Repaired:
    pieces = _largest(survey, topology.pieces)
    notes, warnings, change = list(survey.notes), list(survey.warnings), survey.volume_change
    for piece in survey.pieces:
        if piece not in pieces:
            change -= volume_of(piece.exact)
            share = piece.area / sum(each.area for each in survey.pieces)
            warnings.append(
                f"A separate piece with {share:.0%} of the surface was left out, "
                "because most subjects have none."
            )
    rims = sorted((length for piece in pieces for length in piece.rims), reverse=True)
    spare_rims = len(rims) - topology.rims
    spare_handles = sum(piece.handles for piece in pieces) - topology.handles
    if spare_rims > 0:
        longest = rims[topology.rims]
        large = longest > 0.5 * np.sqrt(sum(piece.area for piece in pieces))
        sentence = f"Closed {counted(spare_rims, 'hole')}, up to {longest:.3g} mm round."
        (warnings if large else notes).append(sentence)
    if spare_handles > 0:
        notes.append(f"Removed {counted(spare_handles, 'handle')}.")
    if spare_rims < 0 or spare_handles < 0:
        warnings.append("It lacks an opening that most subjects have, so it may match them badly.")
    meshes = [piece.working for piece in pieces]
    if spare_rims > 0:
        meshes = [capped(mesh, rims[topology.rims] * (1 + 1e-9)) for mesh in meshes]
    change -= sum(map(volume_of, meshes))
    for _ in range(spare_handles):
        thinnest = int(np.argmin(list(map(thinnest_handle, meshes)))) if len(meshes) > 1 else 0
        mesh = meshes[thinnest]
        meshes[thinnest] = with_fewer_handles(mesh, genus(mesh.triangles) - 1)
    change += sum(map(volume_of, meshes))
    percent = 100 * change / survey.volume if not topology.rims and survey.volume > 0 else 0.0
    meshes = [
        mesh if mesh is piece.working else _even(mesh)
        for mesh, piece in zip(meshes, pieces, strict=True)
    ]
    conforms = spare_rims >= 0 and spare_handles >= 0
    return Repaired(pieces, meshes, conforms, percent, tuple(notes), tuple(warnings))


def _even(mesh: Surface) -> Surface:
    """With its caps cut into triangles like the rest."""
    edge = even_edge(mesh.vertices, mesh.triangles, len(mesh.vertices))
    return Surface(*subdivided(mesh.vertices, mesh.triangles, 2 * edge))
