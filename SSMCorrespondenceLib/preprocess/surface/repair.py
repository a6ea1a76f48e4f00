"""Repairs whatever in a subject's topology the cohort does not share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.connectivity import genus
from ...geometry.remesh import even_edge, subdivided
from ...shapes import Surface
from ...wording import about, counted
from .shared_topology import BODY, Topology
from .survey import Piece, Survey, Surveyed, volume_of
from .topology import capped, thinnest_handle, with_fewer_handles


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
    boundary_loops = sorted(
        (length for piece in pieces for length in piece.boundary_loops), reverse=True
    )
    spare_loops = len(boundary_loops) - topology.boundary_loops
    spare_handles = sum(piece.handles for piece in pieces) - topology.handles
    meshes = [piece.working for piece in pieces]
    if spare_loops > 0:
        meshes = [
            capped(mesh, boundary_loops[topology.boundary_loops] * (1 + 1e-9)) for mesh in meshes
        ]
    for _ in range(spare_handles):
        thinnest = int(np.argmin(list(map(thinnest_handle, meshes)))) if len(meshes) > 1 else 0
        mesh = meshes[thinnest]
        meshes[thinnest] = with_fewer_handles(mesh, genus(mesh.triangles) - 1)
    for number, own in enumerate(survey.structures):
        pairs = [each for each in zip(pieces, meshes, strict=True) if each[0].structure == number]
        for grave, sentence in _changes(
            own, pairs, boundary_loops[topology.boundary_loops :], not topology.boundary_loops
        ):
            (warnings if grave else notes).append(about(own.name, sentence))
    if spare_loops < 0 or spare_handles < 0:
        warnings.append("It lacks an opening that most subjects have, so it may match them badly.")
    meshes = [
        mesh if mesh is piece.working else _even(mesh)
        for mesh, piece in zip(meshes, pieces, strict=True)
    ]
    conforms = spare_loops >= 0 and spare_handles >= 0
    return Repaired(pieces, meshes, conforms, tuple(notes), tuple(warnings))


def _changes(
    own: Surveyed,
    pairs: Sequence[tuple[Piece, Surface]],
    closed_loops: Sequence[float],
    solid: bool,
) -> Iterator[tuple[bool, str]]:
    """What became of a structure's pieces, each with its repaired mesh, and whether it is grave."""
    if holes := [
        boundary
        for piece, _ in pairs
        for boundary in piece.boundary_loops
        if boundary in closed_loops
    ]:
        large = max(holes) > 0.5 * np.sqrt(sum(piece.area for piece, _ in pairs))
        yield large, f"Closed {counted(len(holes), 'hole')}, up to {max(holes):.3g} mm round."
    changed = [(piece, mesh) for piece, mesh in pairs if mesh is not piece.working]
    if cut := sum(piece.handles - genus(mesh.triangles) for piece, mesh in changed):
        yield False, f"Removed {counted(cut, 'handle')}."
    if solid and own.volume > 0:
        volume = sum(piece.volume for piece, _ in pairs)
        volume += sum(volume_of(mesh) - volume_of(capped(piece.working)) for piece, mesh in changed)
        if abs(change := 100 * (volume / own.volume - 1)) >= 0.5:
            yield False, f"Repair changed its volume by {change:+.1f}%."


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
        yield sentence + fused * (piece.area >= BODY * own.pieces[0].area)


def _even(mesh: Surface) -> Surface:
    """With its caps cut into triangles like the rest."""
    edge = even_edge(mesh.vertices, mesh.triangles, len(mesh.vertices))
    return Surface(*subdivided(mesh.vertices, mesh.triangles, 2 * edge))
