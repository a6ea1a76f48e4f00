"""Repairs whatever in a subject's topology the cohort does not share."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...geometry.connectivity import genus
from ...geometry.remesh import even_edge, subdivide
from ...shapes import Surface
from ...wording import about, counted
from . import tuning
from .shared_topology import Topology
from .survey import Piece, Survey, SurveyedStructure, volume_of
from .topology import capped, thinnest_handle, with_fewer_handles


@dataclass(frozen=True, eq=False)
class Repaired:
    """A subject's kept `pieces`, and their working `meshes` with the cohort's topology, LPS mm.

    `conforms` is false if it lacks a boundary loop or a handle that the cohort shares.
    """

    pieces: list[Piece]
    meshes: list[Surface]
    conforms: bool
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def repair_topology(survey: Survey, topology: Topology) -> Repaired:
    """Drop pieces, close holes and cut handles until a subject has no more than the `topology`."""
    pieces: list[Piece] = []
    notes: list[str] = []
    warnings: list[str] = []
    for number, (own, count) in enumerate(zip(survey.structures, topology.pieces, strict=True)):
        adopted = own.small[: max(count - len(own.pieces), 0)]
        kept = [*own.pieces[:count], *(Piece.of(number, each, 0) for each in adopted)]
        specks = own.specks - len(adopted)
        sentences = [*own.notes, *[f"Removed {counted(specks, 'speck')}."] * bool(specks)]
        sentences += [note for each in kept for note in each.notes]
        notes += [about(own.name, each) for each in sentences]
        warnings += [
            about(own.name, each) for each in (*own.warnings, *_describe_left_out(own, count))
        ]
        pieces += kept
    boundary_loops = sorted(
        (length for piece in pieces for length in piece.boundary_loops), reverse=True
    )
    extra_loops = len(boundary_loops) - topology.boundary_loops
    extra_handles = sum(piece.handles for piece in pieces) - topology.handles
    meshes = [piece.working for piece in pieces]
    if extra_loops > 0:
        meshes = [
            capped(mesh, boundary_loops[topology.boundary_loops] * (1 + 1e-9)) for mesh in meshes
        ]
    for _ in range(extra_handles):
        thinnest = int(np.argmin(list(map(thinnest_handle, meshes)))) if len(meshes) > 1 else 0
        mesh = meshes[thinnest]
        meshes[thinnest] = with_fewer_handles(mesh, genus(mesh.triangles) - 1)
    for number, own in enumerate(survey.structures):
        pairs = [each for each in zip(pieces, meshes, strict=True) if each[0].structure == number]
        for is_warning, sentence in _describe_changes(
            own, pairs, boundary_loops[topology.boundary_loops :], not topology.boundary_loops
        ):
            (warnings if is_warning else notes).append(about(own.name, sentence))
    if extra_loops < 0 or extra_handles < 0:
        warnings.append("It lacks an opening that most subjects have, so it may match them badly.")
    meshes = [
        mesh if mesh is piece.working else _subdivide_caps(mesh)
        for mesh, piece in zip(meshes, pieces, strict=True)
    ]
    conforms = extra_loops >= 0 and extra_handles >= 0
    return Repaired(pieces, meshes, conforms, tuple(notes), tuple(warnings))


def _describe_changes(
    own: SurveyedStructure,
    pairs: Sequence[tuple[Piece, Surface]],
    closed_loops: Sequence[float],
    solid: bool,
) -> Iterator[tuple[bool, str]]:
    """For each repair of a structure, whether it deserves a warning, and a sentence about it.

    `pairs` hold each of its pieces with the repaired mesh.
    """
    if holes := [
        boundary
        for piece, _ in pairs
        for boundary in piece.boundary_loops
        if boundary in closed_loops
    ]:
        large = max(holes) > tuning.LARGE_HOLE * np.sqrt(sum(piece.area for piece, _ in pairs))
        yield (
            large,
            f"Closed {counted(len(holes), 'hole')}, up to {max(holes):.3g} mm in perimeter.",
        )
    changed = [(piece, mesh) for piece, mesh in pairs if mesh is not piece.working]
    if cut := sum(piece.handles - genus(mesh.triangles) for piece, mesh in changed):
        yield False, f"Removed {counted(cut, 'handle')}."
    if solid and own.volume > 0:
        volume = sum(piece.volume for piece, _ in pairs)
        volume += sum(volume_of(mesh) - volume_of(capped(piece.working)) for piece, mesh in changed)
        if abs(change := 100 * (volume / own.volume - 1)) >= tuning.NOTED_VOLUME_PERCENT:
            yield False, f"Repair changed its volume by {change:+.1f}%."


def _describe_left_out(own: SurveyedStructure, count: int) -> Iterator[str]:
    for piece in own.pieces[count:]:
        share = piece.area / sum(each.area for each in own.pieces)
        sentence = (
            f"A separate piece with {share:.0%} of the surface was left out, "
            "because too few subjects have such a piece for it to be modelled."
        )
        fused = (
            " If this piece is fused to the rest in the other subjects, "
            "give it a label of its own and use --separate."
        )
        yield sentence + fused * (piece.area >= tuning.BODY_AREA_SHARE * own.pieces[0].area)


def _subdivide_caps(mesh: Surface) -> Surface:
    """Split the triangles that close holes until they are about as large as the others."""
    edge = even_edge(mesh.vertices, mesh.triangles, len(mesh.vertices))
    return Surface(*subdivide(mesh.vertices, mesh.triangles, tuning.LONGEST_EDGE * edge))
