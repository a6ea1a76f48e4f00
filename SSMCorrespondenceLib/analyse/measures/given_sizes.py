"""The volume and area of a subject's input: as the model recorded them, or else read again."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path

from ...errors import InputError
from ...io.cohorts.structures import read_structures
from ...model import Member, ShapeModel
from ...options import Options
from ...preprocess.surface.survey import survey
from ...runtime.workers import Workers, running
from ...shapes import Contour, Subject
from ...shapes.member_measures import structures_in
from ..transfer.surface_files import find_surface_files

VOLUME, AREA = "volume_mm3", "area_mm2"

_ByStructure = Mapping[str, Mapping[str, float]]


def given_sizes(
    model: ShapeModel,
    structures: Sequence[str],
    subjects: Sequence[Member],
    shapes: Sequence[Path],
    workers: Workers | None,
) -> tuple[dict[str, _ByStructure], tuple[Path, ...]]:
    """The sizes by subject and by the name of its structure, and the files that were read.

    A subject is left out if it has no record of its sizes, and its files are not found unchanged.
    """
    known: dict[str, _ByStructure] = {}
    for each in subjects:
        recorded = structures_in(each.measures)
        if all(AREA in recorded.get(name, ()) for name in structures):
            known[each.name] = recorded
    # A subject without measures of fit was completed or segmented: its file is not its shape.
    lacking = [each for each in subjects if each.name not in known and "folds" in each.measures]
    if not lacking:
        return known, ()
    work = partial(_read, options=Options(**model.record["options"]), points=len(model.mean))
    with running(workers or Workers(1)) as workers:
        files = [each.files for each in find_surface_files(lacking, shapes, (), workers)]
        for each, own in zip(lacking, workers.map("Measuring", work, files), strict=True):
            if len(own) == len(structures):
                known[each.name] = dict(zip(structures, own, strict=True))
    return known, tuple(file for own in files for file in own)


def _read(files: tuple[Path, ...], options: Options, points: int) -> list[dict[str, float]]:
    """The sizes of each structure in one subject's files; none if they cannot be read."""
    if not files:
        return []
    try:
        given = read_structures(
            Subject(files[0].name, files), options.labels, options.separate, options.spacing
        )
        found = survey(
            [each for each in given if not isinstance(each, Contour)], points, may_trim=False
        )
    except InputError:
        return []
    return [
        {VOLUME: each.original.volume, AREA: sum(each.original.area(e.exact) for e in each.pieces)}
        for each in found.structures
    ]
