"""Method "given": the vertices of the subjects' own outlines or meshes already correspond."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..correspondence.cohort import Correspondence
from ..correspondence.curve.domain import CurveDomain
from ..correspondence.curve.nodes import chain_cells
from ..errors import Problem
from ..geometry.measures import enclosed_volume
from ..io.meshes.non_finite import dropped_vertices
from ..options import Options
from ..preprocess.curve.tracing import trace_contour
from ..preprocess.pose.sides import shown_side
from ..preprocess.reading import OpenedSubject
from ..preprocess.rejections import Rejections
from ..preprocess.surface.survey import join_surfaces
from ..runtime.cache import digest
from ..runtime.workers import Workers
from ..shapes import Array, Cells, Contour, Mask, Structure, Surface
from ..shapes.member import Member
from .handedness import rarer_side
from .numbering import check_numbering

_OTHERWISE = "Choose another method, which finds corresponding points."


class _Given(NamedTuple):
    structures: tuple[Structure, ...]
    counts: tuple[int, ...]
    triangles: str


def correspond_given(
    opened: Sequence[OpenedSubject], options: Options, workers: Workers, rejections: Rejections
) -> Correspondence:
    results = workers.map("Gathering", partial(_given, options=options), opened)
    found = rejections.keep(opened, results)
    counts, triangles = Counter(each[1:] for each in found.values()).most_common(1)[0][0]
    odd = {}
    for each, own in found.items():
        if own.counts != counts:
            cause = f"It has {sum(own.counts):,} points, but most subjects have {sum(counts):,}."
            odd[each] = each.problem(cause, _OTHERWISE)
        elif own.triangles != triangles:
            odd[each] = each.problem("Its triangles are not those of most subjects.", _OTHERWISE)
    rejections.add(odd.values(), len(found) - len(odd))
    kept = {each: own.structures for each, own in found.items() if each not in odd}
    shapes = [_vertices(own, counts) for own in kept.values()]
    mirrored = _mirrored(shapes, [each.subject.side for each in kept], options)
    members = {
        each: Member(each.subject.name, points, flip)
        for each, points, flip in zip(kept, shapes, mirrored, strict=True)
    }
    if opened[0].kind == "outline":
        traces = [
            [trace_contour(e) for e in own if isinstance(e, Contour)] for own in kept.values()
        ]
        cells = chain_cells(counts, CurveDomain().agree(traces, options))
    else:
        usual = list(kept.values())[np.argmin(mirrored)]
        mesh = join_surfaces([each for each in usual if isinstance(each, Surface)])
        cells = Cells(mesh.triangles)
        inside_out = enclosed_volume(mesh.vertices, mesh.triangles) < 0
        cells = cells.mirrored() if inside_out != all(mirrored) else cells
    if len(counts) > 1:
        cells = cells.with_structures(np.repeat(np.arange(len(counts)), counts))
    members = dict(zip(members, check_numbering(list(members.values()), cells), strict=True))
    reason = "The subjects' own points were taken to correspond."
    return Correspondence(members, cells, {"reason": reason}, {})


def _given(opened: OpenedSubject, options: Options) -> _Given | Problem:
    structures = opened.structures(options)
    if any(isinstance(each, Mask) for each in structures):
        return opened.problem("It is a label image, which has no points of its own.", _OTHERWISE)
    if any(map(dropped_vertices, structures)):
        cause = "Some of its coordinates are not finite, and this method needs every vertex."
        return opened.problem(cause, "Correct them, or choose another method.")
    counts = [
        # A closed outline that is saved with its first point again has it only once.
        len(each.vertices)
        - (isinstance(each, Contour) and (each.vertices[0] == each.vertices[-1]).all())
        for each in structures
        if not isinstance(each, Mask)
    ]
    # A mirrored mesh may be wound the other way.
    corners = [np.sort(each.triangles) for each in structures if isinstance(each, Surface)]
    return _Given(structures, tuple(map(int, counts)), digest(corners))


def _vertices(structures: Sequence[Structure], counts: Sequence[int]) -> Array:
    pairs = zip(structures, counts, strict=True)
    return np.vstack([each.vertices[:count] for each, count in pairs if not isinstance(each, Mask)])


def _mirrored(shapes: Sequence[Array], sides: Sequence[str | None], options: Options) -> list[bool]:
    shown = shown_side(sides, options)
    if options.mirror == "never":
        return [False] * len(shapes)
    if all(sides):
        return [side != shown for side in sides]
    rarer = rarer_side(shapes)
    votes = [flip != (side != shown) for flip, side in zip(rarer, sides, strict=True) if side]
    swap = options.side != "auto" and 2 * sum(votes) > len(votes)
    return [flip != swap for flip in rarer]
