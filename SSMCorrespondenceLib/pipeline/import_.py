"""A model of points that another tool, or a person, has already put in correspondence."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from ..errors import InputError
from ..geometry.measures import enclosed_volume
from ..geometry.similarity import rms_radius
from ..io.cohorts.reader import cohort_files
from ..io.cohorts.structures import file_hashes
from ..io.exchange.points import read_point_sets
from ..io.exchange.sources import find_sources
from ..io.files import PathLike
from ..model import Member, ShapeModel
from ..model.handedness import rarer_side
from ..model.numbering import check_numbering
from ..options import Options
from ..preprocess.units import unit_problems
from ..progress import Progress, silent
from ..shapes import Cells


def import_points(
    inputs: PathLike | Iterable[PathLike],
    *,
    alignment: str = "similarity",
    mirror: str = "auto",
    outline: str | None = None,
    progress: Progress = silent,
) -> ShapeModel:
    """Align the points as they are, and find their modes. No point is moved along its shape.

    `inputs` are ShapeWorks projects, particles, meshes with the same triangles, landmark files,
    TPS files, folders of those, and tables that list them or give their covariates.
    `outline`, "open" or "closed", joins the points in order. `mirror="auto"` reflects the
    subjects of the rarer side into the model.
    """
    options = Options(alignment=alignment, mirror=mirror)
    if outline not in (None, "open", "closed"):
        raise InputError("outline", f"{outline!r} is not a known choice.", "Use open or closed.")
    subjects, notes = find_sources(inputs, models=False)
    found = read_point_sets(subjects, progress)
    if len(subjects) < 2:
        file = subjects[0].files[0]
        cause, remedy = "It is the only subject, and a model needs at least two.", "Give more."
        if file.suffix.lower() in (".csv", ".tsv"):
            remedy = "If it holds the points of several, name them in a column headed subject."
        raise InputError(file, cause, remedy)

    sizes = np.array([rms_radius(each.points) for each in found])
    if alignment == "rigid" and (odd := unit_problems([each.name for each in subjects], sizes)):
        raise InputError.of(odd)

    mirrored = [mirror == "auto" and flip for flip in rarer_side([each.points for each in found])]
    points, cells, _ = found[mirrored.index(False)]
    if outline:
        cells = Cells.chain(len(points), outline == "closed")
    elif len(cells.triangles) and enclosed_volume(points, cells.triangles) < 0:
        cells = cells.mirrored()

    # Many subjects may share one file, which is then hashed once.
    hashes = {key: file_hashes(each) for key, each in {s.files: s for s in subjects}.items()}
    members = [
        Member(subject.name, each.points, flip, hashes[subject.files], subject.covariates)
        for subject, each, flip in zip(subjects, found, mirrored, strict=True)
    ]
    record = {
        "options": {"alignment": options.alignment, "mirror": options.mirror},
        "reason": " ".join(["The points were imported, already in correspondence.", *notes]),
        "inputs": cohort_files(subjects),
    }
    return ShapeModel.from_members(check_numbering(members, cells), cells, alignment, record=record)
