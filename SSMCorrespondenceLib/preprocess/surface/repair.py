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
from .survey import Piece, Survey, SurveyedStructure, clustered, volume_of
from .topology import capped, thinnest_handle, with_fewer_handles

LACKS_OPENING = "It lacks an opening that most subjects have, so it may match them badly."
_RIDDLED = (
    "It has {} tunnels or bridges that the other subjects lack, and its mesh passes over them. "
    "If they are noise, smooth its segmentation."
)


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
    manifold: bool = True


def repair_topology(survey: Survey, topology: Topology) -> Repaired:
    """Drop pieces, close holes and cut handles until a subject has no more than the `topology`."""
    pieces: list[Piece] = []
    notes: list[str] = []
    warnings: list[str] = []
    for number, (own, count) in enumerate(zip(survey.structures, topology.pieces, strict=True)):
        if topology.by_consensus:
            # A bone that is fused to the rest in most subjects may be loose in this one.
            count, adopted = len(own.pieces), [each for each in own.small if _within(each, own)]
        else:
            adopted = list(own.small[: max(count - len(own.pieces), 0)])
        kept = [*own.pieces[:count], *(Piece.of(number, each, 0) for each in adopted)]
        specks = own.specks - len(adopted)
        sentences = [*own.notes, *[f"Removed {counted(specks, 'speck')}."] * bool(specks)]
        sentences += [note for each in kept for note in each.notes]
        notes += [about(own.name, each) for each in sentences]
        warnings += [
            about(own.name, each) for each in (*own.warnings, *_describe_left_out(own, count))
        ]
        pieces += kept
    if topology.by_consensus or any(piece.intricate for piece in pieces):
        area = sum(piece.area for piece in pieces)
        detailed = not topology.touching or any(piece.intricate for piece in pieces)
        count = tuning.INTRICATE_VERTICES if detailed else tuning.TOUCHING_VERTICES
        meshes = [clustered(piece.exact, count, area) for piece in pieces]
        if not topology.by_consensus:
            warnings.append(_RIDDLED.format(sum(piece.handles for piece in pieces)))
        return Repaired(pieces, meshes, topology.by_consensus, tuple(notes), tuple(warnings), False)
    pieces = [each if each.remeshed else Piece.of(each.structure, each.exact, 0) for each in pieces]
    extra_loops = sum(len(piece.boundary_loops) for piece in pieces) - topology.boundary_loops
    extra_handles = sum(piece.handles for piece in pieces) - topology.handles
    # Where some openings are anatomy, only a subject's pose can tell which; see `openings`.
    solid = not topology.boundary_loops
    meshes = [capped(piece.working) if solid else piece.working for piece in pieces]
    if extra_loops > 0 and not solid:
        notes.append(f"It has {counted(extra_loops, 'more opening')} than most subjects.")
    for _ in range(extra_handles):
        thinnest = int(np.argmin(list(map(thinnest_handle, meshes)))) if len(meshes) > 1 else 0
        mesh = meshes[thinnest]
        meshes[thinnest] = with_fewer_handles(mesh, genus(mesh.triangles) - 1)
    for number, own in enumerate(survey.structures):
        pairs = [each for each in zip(pieces, meshes, strict=True) if each[0].structure == number]
        for is_warning, sentence in _describe_changes(own, pairs, solid):
            (warnings if is_warning else notes).append(about(own.name, sentence))
    if extra_loops < 0 or extra_handles < 0:
        warnings.append(LACKS_OPENING)
    meshes = [
        mesh if mesh is piece.working else subdivide_caps(mesh)
        for mesh, piece in zip(meshes, pieces, strict=True)
    ]
    conforms = extra_loops >= 0 and extra_handles >= 0
    return Repaired(pieces, meshes, conforms, tuple(notes), tuple(warnings))


def describe_closing(perimeters: Sequence[float], area: float) -> tuple[bool, str]:
    """Whether closing such holes, in mm, in a surface of this mm² deserves a warning, and what."""
    longest = max(perimeters)
    sentence = f"Closed {counted(len(perimeters), 'hole')}, up to {longest:.3g} mm in perimeter."
    return bool(longest > tuning.LARGE_HOLE * np.sqrt(area)), sentence


def _within(speck: Surface, own: SurveyedStructure) -> bool:
    """Whether a speck reaches into the box round its structure's largest piece."""
    whole, points = own.pieces[0].exact.vertices, speck.vertices
    return bool(((points > whole.min(0)) & (points < whole.max(0))).all(1).any())


def _describe_changes(
    own: SurveyedStructure,
    pairs: Sequence[tuple[Piece, Surface]],
    solid: bool,
) -> Iterator[tuple[bool, str]]:
    """For each repair of a structure, whether it deserves a warning, and a sentence about it.

    `pairs` hold each of its pieces with the repaired mesh.
    """
    if solid and (holes := [loop for piece, _ in pairs for loop in piece.boundary_loops]):
        yield describe_closing(holes, sum(piece.area for piece, _ in pairs))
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


def subdivide_caps(mesh: Surface) -> Surface:
    """Split the triangles that close holes until they are about as large as the others."""
    edge = even_edge(mesh.vertices, mesh.triangles, len(mesh.vertices))
    return Surface(*subdivide(mesh.vertices, mesh.triangles, tuning.LONGEST_EDGE * edge))
