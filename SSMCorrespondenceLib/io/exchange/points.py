"""Reading points that are already in correspondence. Only labels can change their order."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError, Problem
from ...shapes import Array, Cells, Contour, Subject
from ...shapes.length_units import MILLIMETRES
from .. import formats
from ..cohorts.trees import is_solid
from ..files import not_finite
from ..meshes.non_finite import dropped_vertices
from ..points.landmark_labels import landmark_order, usual_labels
from ..points.markups import read_curves, read_placed
from ..points.particles import PARTICLES, read_particles
from ..points.tps import Specimen, read_tps


class PointSet(NamedTuple):
    """`points` (N, 3) in LPS mm, with the `cells` and `labels` that their file gives, if any."""

    points: Array
    cells: Cells = Cells()
    labels: tuple[str, ...] = ()
    unit: str = MILLIMETRES


def listed_point_sets(subjects: Sequence[Subject]) -> list[PointSet | InputError | None]:
    """The points of subjects that share a file, or why they are unusable. None for the others."""
    found: list[PointSet | InputError | None] = []
    specimens = cache(read_tps)
    taken: Counter[Path] = Counter()
    for subject in subjects:
        try:
            parts = [_from_contour(e) for e in subject.structures if isinstance(e, Contour)]
            file = subject.files[0]
            if parts and formats.extension(file) == ".tps":
                taken[file] += 1
                found.append(_from_specimen(specimens(file)[taken[file] - 1], file))
            else:
                found.append(_joined(parts) if parts else None)
        except InputError as error:
            found.append(error)
    return found


def read_point_set(subject: Subject) -> PointSet | InputError:
    """The points in a subject's own files, or why they cannot be read."""
    try:
        return _from_files(subject)
    except InputError as error:
        return error


def in_usual_order(
    subjects: Sequence[Subject], found: Sequence[PointSet | InputError]
) -> list[PointSet | InputError]:
    """With labelled landmarks in the order that most subjects have."""
    usual = usual_labels(each.labels for each in found if isinstance(each, PointSet))
    return [_in_order(*pair, usual) for pair in zip(subjects, found, strict=True)]


def _in_order(
    subject: Subject, found: PointSet | InputError, usual: Sequence[str]
) -> PointSet | InputError:
    """Labelled landmarks in the `usual` order. Those of another number are reported later."""
    if isinstance(found, InputError) or not 0 < len(found.labels) == len(usual):
        return found
    try:
        order = landmark_order(found.labels, usual, subject.name)
    except InputError as error:
        return error
    return found._replace(points=found.points[order], labels=tuple(found.labels[e] for e in order))


def _from_files(subject: Subject) -> PointSet:
    """Each of several files is a structure."""
    whole = _joined(parts := [_read(each) for each in subject.files])
    counts = [len(each.points) for each in parts]
    if len(parts) < 2 or not all(counts):
        return whole
    structures = np.repeat(np.arange(len(parts)), counts)
    return whole._replace(cells=whole.cells.with_structures(structures, subject.structure_names))


def _read(path: Path) -> PointSet:
    ending = formats.extension(path)
    if path.suffix.lower() in PARTICLES:
        return PointSet(read_particles(path))
    if ending in formats.MESHES and is_solid(path):
        from ..meshes.reader import read_mesh

        # Dropping a vertex would shift the numbers of all that follow it.
        if dropped_vertices(surface := read_mesh(path)):
            raise not_finite(path)
        return PointSet(surface.vertices, Cells(surface.triangles))
    if ending in formats.MARKUPS and (curves := read_curves(path)):
        return _joined([_from_contour(contour) for _, contour in curves])
    if ending in formats.LANDMARKS:
        listed = read_placed(path)
        return PointSet(listed.points, labels=listed.labels, unit=listed.unit)
    remedy = "Give particles, meshes or landmarks. For raw shapes, use `build` or `fit`."
    raise InputError(path, "It does not hold corresponding points.", remedy)


def _from_specimen(specimen: Specimen, path: Path) -> PointSet:
    """Its landmarks, and then its curves."""
    if missing := specimen.missing():
        cause = f"Specimen {specimen.name} has points that are marked as missing: {missing}."
        raise InputError(path, cause, "Place or estimate them, or remove the specimen.")
    return _joined(list(map(_from_contour, specimen.blocks)))


def _from_contour(contour: Contour) -> PointSet:
    if contour.closed is None:
        return PointSet(contour.vertices, unit=contour.unit)
    cells = Cells.chain(len(contour.vertices), contour.closed)
    return PointSet(contour.vertices, cells, unit=contour.unit)


def _joined(parts: Sequence[PointSet]) -> PointSet:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(part.points) for part in parts[:-1])])
    placed = list(zip(parts, starts, strict=True))
    cells = Cells(
        np.vstack([part.cells.triangles + start for part, start in placed]),
        np.vstack([part.cells.lines + start for part, start in placed]),
    )
    return PointSet(np.vstack([part.points for part in parts]), cells, unit=parts[-1].unit)


def find_disagreements(subjects: Sequence[Subject], found: Sequence[PointSet]) -> list[Problem]:
    """A problem for each subject whose points, triangles or labels are unlike most subjects'."""
    # Winding and the order of the triangles play no part.
    layouts = [
        (len(each.points), hash(np.sort(np.sort(each.cells.triangles), axis=0).tobytes()))
        for each in found
    ]
    if not layouts:
        return []
    at = layouts.index(Counter(layouts).most_common(1)[0][0])
    usual, other = found[at], subjects[at].name
    remedy = "Every subject needs the same points in the same order; `build` finds such points."
    problems = []
    for subject, each, layout in zip(subjects, found, layouts, strict=True):
        if len(each.points) != len(usual.points):
            cause = f"It has {len(each.points):,} points, but {other} has {len(usual.points):,}."
        elif layout != layouts[at]:
            cause = f"Its triangles differ from those of {other}."
        elif each.labels != usual.labels and sorted(each.labels) == sorted(usual.labels):
            cause = f"Its landmarks have the labels of {other}'s, but in another order."
        elif len(each.points) < 3 or not np.ptp(each.points, axis=0).any():
            cause = "It has fewer than three points, or they all coincide."
        else:
            continue
        problems.append(Problem(subject.name, cause, remedy))
    return problems
