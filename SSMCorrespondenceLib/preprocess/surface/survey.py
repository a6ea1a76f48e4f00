"""The repairs of one subject's surfaces that can be made without knowing the cohort."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import InputError
from ...geometry.connectivity import genus, joined, piece_numbers, without_unused
from ...geometry.measures import enclosed_volume, triangle_areas
from ...geometry.remesh import cluster, coarsen, even_edge, subdivide
from ...shapes import Mask, Surface
from ...shapes.structures import remarks_on
from ...wording import counted
from ..extent.cuts import Cut, find_cuts, rests_on
from . import tuning
from .cleaning import clean_surface
from .contact import structures_touch
from .fidelity import Original
from .labels import noted_surfaces
from .topology import boundary_loop_lengths, capped, split_pieces, with_fewer_handles

CUT_BY_BORDER = "The label is cut by the image border, and was closed there."


@dataclass(frozen=True, eq=False)
class Piece:
    """One connected surface in LPS mm: `exact` as it was given, and as an even `working` mesh.

    `boundary_loops` are the lengths of its boundary loops in mm, and `handles` is its genus. Tiny
    holes and handles are not counted: they were closed, as the `notes` say. `volume` is in mm³, of
    the surface as given with any holes closed. A piece that will not be repaired is not `remeshed`:
    its working mesh is the exact one, and its boundary loops are not counted.
    """

    structure: int
    exact: Surface
    working: Surface
    area: float
    volume: float
    boundary_loops: tuple[float, ...]
    handles: int
    notes: tuple[str, ...]
    remeshed: bool = True

    @property
    def intricate(self) -> bool:
        """It has too many handles to be repaired."""
        return self.handles > tuning.MOST_HANDLES

    @classmethod
    def of(cls, structure: int, whole: Surface, points: int, touching: bool = False) -> Piece:
        if (handles := genus(whole.triangles)) > tuning.MOST_HANDLES or touching:
            exact = whole
            if len(whole.vertices) > tuning.MAX_EXACT_VERTICES:
                exact = clustered(whole, tuning.EXACT_VERTICES)
            volume = volume_of(capped(whole))
            return cls(
                structure, exact, exact, area_of(exact), volume, (), handles, (), remeshed=False
            )
        exact, even = _remesh(whole, points)
        area = area_of(even)
        tiny = tuning.TINY_LOOP * np.sqrt(area)
        sealed = capped(even, np.flatnonzero(boundary_loop_lengths(even) < tiny))
        working = with_fewer_handles(sealed, 0, tiny)
        holes, handles = len(sealed.vertices) - len(even.vertices), genus(working.triangles)
        cut = 0 if working is sealed else genus(sealed.triangles) - handles
        notes = [f"Closed {counted(holes, 'tiny hole')}."] * bool(holes)
        notes += [f"Removed {counted(cut, 'tiny handle')}."] * bool(cut)
        boundary_loops = tuple(boundary_loop_lengths(working))
        volume = volume_of(capped(whole) if boundary_loops or holes else whole)
        return cls(structure, exact, working, area, volume, boundary_loops, handles, tuple(notes))


@dataclass(frozen=True, eq=False)
class SurveyedStructure:
    """One structure of one subject.

    Attributes:
        name: for messages; empty if the subject has no other structure.
        pieces: the sizeable ones, largest first.
        small: the largest specks, which the cohort may yet show to be anatomy.
        specks: the number of pieces that are too small for `pieces`.
        original: what the finished mesh is measured against.
        volume: mm³ inside its surface, before repair.
        cuts: the ends of its `pieces` that look cut.
    """

    name: str
    pieces: tuple[Piece, ...]
    small: tuple[Surface, ...]
    specks: int
    original: Original
    volume: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]
    cuts: tuple[Cut, ...] = ()


@dataclass(frozen=True, eq=False)
class Survey:
    """A subject's `structures`, and whether they are `touching`, so that they can be welded."""

    structures: tuple[SurveyedStructure, ...]
    touching: bool = False


def mostly_touching(surveys: Collection[Survey]) -> bool:
    return 2 * sum(each.touching for each in surveys) > len(surveys)


def volume_of(surface: Surface) -> float:
    return enclosed_volume(surface.vertices, surface.triangles)


def area_of(surface: Surface) -> float:
    return float(triangle_areas(surface.vertices, surface.triangles).sum())


def survey(
    structures: Sequence[Mask | Surface],
    points: int,
    names: Sequence[str] = (),
    may_touch: bool = True,
    may_trim: bool = True,
) -> Survey:
    """Make surfaces for a model with this many `points`, without specks, cavities or tiny holes."""
    detail = max(tuning.BOUNDARY_FACES, tuning.BOUNDARY_FACES_PER_POINT * points)
    surfaces = whole_surfaces(structures, detail)
    if not all(len(each.triangles) for each, _ in surfaces):
        raise InputError("surface", "It has no triangle with any area.", "Export it again.")
    touching = may_touch and structures_touch([each for each, _ in surfaces])
    named = enumerate(zip(structures, surfaces, names or [""] * len(structures), strict=True))
    found = [
        _survey_structure(number, structure, *whole, name, points, detail, touching)
        for number, (structure, whole, name) in named
    ]
    if may_trim:
        found = [_with_cuts(*each, found) for each in zip(found, structures, strict=True)]
    return Survey(tuple(found), touching)


def _with_cuts(
    own: SurveyedStructure, given: Mask | Surface, every: Sequence[SurveyedStructure]
) -> SurveyedStructure:
    """The structure with its `cuts`. A flat border with another structure is none."""
    voxel = given.to_physical[:3, :3] if isinstance(given, Mask) else np.zeros((3, 3))
    ends = (cut for each in own.pieces if each.remeshed for cut in find_cuts(each.working, voxel))
    others = [piece.working for each in every if each is not own for piece in each.pieces]
    return replace(own, cuts=tuple(e for e in ends if not any(rests_on(e, o) for o in others)))


def whole_surfaces(
    structures: Sequence[Mask | Surface], detail: int
) -> list[tuple[Surface, list[str]]]:
    """Each structure's surface with all its pieces, and notes on how it was made or cleaned."""
    drawn = iter(noted_surfaces([each for each in structures if isinstance(each, Mask)], detail))
    return [next(drawn) if isinstance(each, Mask) else clean_surface(each) for each in structures]


def _survey_structure(
    number: int,
    structure: Mask | Surface,
    surface: Surface,
    notes: list[str],
    name: str,
    points: int,
    detail: int,
    touching: bool,
) -> SurveyedStructure:
    outer, specks, cavities, small = split_pieces(surface)
    notes += [f"Filled {counted(len(cavities), 'cavity', 'cavities')}."] * bool(cavities)
    pieces = tuple(Piece.of(number, each, points, touching) for each in outer)
    volume = sum(each.volume for each in pieces) + sum(specks) - sum(cavities)
    on_reading, doubts = remarks_on(structure)
    return SurveyedStructure(
        name,
        pieces,
        tuple(small),
        len(specks) + (structure.specks if isinstance(structure, Mask) else 0),
        Original.of_mask(structure, detail)
        if isinstance(structure, Mask)
        else Original(volume, np.empty((0, 3))),
        volume,
        (*on_reading, *notes),
        doubts + (CUT_BY_BORDER,) * (isinstance(structure, Mask) and structure.cut),
    )


def _remesh(surface: Surface, points: int) -> tuple[Surface, Surface]:
    """The surface with triangles of a workable size, and an even mesh on some of its vertices."""
    mesh = surface.vertices, surface.triangles
    fewest, usual, most = tuning.WORKING_VERTICES
    count = int(
        np.clip(
            len(surface.vertices),
            fewest,
            np.clip(tuning.WORKING_VERTICES_PER_POINT * points, usual, most),
        )
    )
    edge = even_edge(*mesh, count)
    if len(surface.vertices) > tuning.MAX_EXACT_VERTICES:
        mesh = coarsen(*mesh, tuning.SHORTEST_EDGE * even_edge(*mesh, tuning.EXACT_VERTICES))
    mesh = subdivide(*mesh, tuning.LONGEST_EDGE * edge)
    return Surface(*mesh), Surface(*coarsen(*mesh, tuning.SHORTEST_EDGE * edge))


def clustered(surface: Surface, count: int, area: float | None = None) -> Surface:
    """One piece with about the density of `count` vertices on this `area`, by default its own."""
    mesh = surface.vertices, surface.triangles
    cell = tuning.CLUSTER_CELL * np.sqrt((area or area_of(surface)) / count)
    vertices, triangles = cluster(*subdivide(*mesh, tuning.LONGEST_EDGE * cell), cell)
    if not len(triangles):
        return surface
    pieces = piece_numbers(triangles)[triangles[:, 0]]
    return Surface(*without_unused(vertices, triangles[pieces == np.bincount(pieces).argmax()]))


def join_surfaces(surfaces: Sequence[Surface]) -> Surface:
    return Surface(*joined([(surface.vertices, surface.triangles) for surface in surfaces]))
