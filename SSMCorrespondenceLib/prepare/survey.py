"""A first look at one subject's surfaces: what can be mended without knowing the cohort."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..geometry.connectivity import genus, joined
from ..geometry.measures import enclosed_volume, triangle_areas
from ..geometry.remesh import coarsened, even_edge, subdivided
from ..shapes import Mask, Surface
from ..wording import counted
from .cleaning import clean_surface
from .labels import mask_surface
from .topology import capped, rim_lengths, split_pieces, with_fewer_handles

# Loops shorter than this, over the root of the area, are too small for landmarks to go round.
_TINY_LOOP = 0.05
# Vertex counts of the mesh that landmarks slide on, and the most kept of the exact surface.
_WORKING_VERTICES = (1500, 3500, 8000)
_EXACT_VERTICES = 60_000


@dataclass(frozen=True, eq=False)
class Piece:
    """One connected surface in LPS mm: as it was given, and as an even `working` mesh.

    `rims` are the lengths of its open rims in mm, and `handles` its genus, tiny ones aside.
    """

    structure: int
    exact: Surface
    working: Surface
    area: float
    rims: tuple[float, ...]
    handles: int


@dataclass(frozen=True, eq=False)
class Survey:
    """A subject's sizeable pieces, largest first within each structure.

    `volume` is mm³ as given, and `volume_change` what the repairs so far have added to it.
    """

    pieces: tuple[Piece, ...]
    volume: float
    volume_change: float
    notes: tuple[str, ...]
    warnings: tuple[str, ...]


def volume_of(surface: Surface) -> float:
    return enclosed_volume(surface.vertices, surface.triangles)


def survey(structures: Sequence[Mask | Surface], points: int) -> Survey:
    """Make surfaces fit for a model of so many `points`, without specks, cavities or tiny holes."""
    pieces, notes, warnings = [], [], []
    volume = change = 0.0
    for number, structure in enumerate(structures):
        if isinstance(structure, Mask):
            surface = mask_surface(structure, max(12_000, 4 * points))
            if structure.cut:
                warnings.append("The label is cut by the image border, and was closed there.")
        else:
            surface, repairs = clean_surface(structure)
            notes += repairs
        if not len(surface.triangles):
            raise InputError("surface", "It has no triangle with any area.", "Export it again.")
        outer, specks, cavities = split_pieces(surface)
        notes += [f"Removed {counted(len(specks), 'speck')}."] * bool(specks)
        notes += [f"Filled {counted(len(cavities), 'cavity', 'cavities')}."] * bool(cavities)
        volume += sum(map(volume_of, outer)) + sum(specks) - sum(cavities)
        change += sum(cavities) - sum(specks)
        for whole in outer:
            exact, even = _remeshed(whole, points)
            area = float(triangle_areas(even.vertices, even.triangles).sum())
            tiny = _TINY_LOOP * np.sqrt(area)
            sealed = capped(even, tiny)
            working = with_fewer_handles(sealed, 0, tiny)
            holes, handles = len(sealed.vertices) - len(even.vertices), genus(working.triangles)
            cut = 0 if working is sealed else genus(sealed.triangles) - handles
            notes += [f"Closed {counted(holes, 'tiny hole')}."] * bool(holes)
            notes += [f"Removed {counted(cut, 'tiny handle')}."] * bool(cut)
            change += volume_of(working) - volume_of(sealed)
            pieces.append(Piece(number, exact, working, area, tuple(rim_lengths(working)), handles))
    return Survey(tuple(pieces), volume, change, tuple(notes), tuple(dict.fromkeys(warnings)))


def _remeshed(surface: Surface, points: int) -> tuple[Surface, Surface]:
    """The surface with triangles of a workable size, and an even mesh on some of its vertices."""
    mesh = surface.vertices, surface.triangles
    fewest, usual, most = _WORKING_VERTICES
    count = int(np.clip(len(surface.vertices), fewest, np.clip(3.5 * points, usual, most)))
    edge = even_edge(*mesh, count)
    if len(surface.vertices) > 2 * _EXACT_VERTICES:
        mesh = coarsened(*mesh, 0.7 * even_edge(*mesh, _EXACT_VERTICES))
    mesh = subdivided(*mesh, 2 * edge)
    return Surface(*mesh), Surface(*coarsened(*mesh, 0.7 * edge))


def united(surfaces: Sequence[Surface]) -> Surface:
    return Surface(*joined([(surface.vertices, surface.triangles) for surface in surfaces]))
