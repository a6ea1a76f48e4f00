"""A model of points that another tool, or a person, has already put in correspondence."""

from __future__ import annotations

from collections.abc import Iterable

from ..errors import InputError
from ..io.cohorts.reader import cohort_files
from ..io.exchange.sources import find_sources
from ..io.files import PathLike
from ..model import ShapeModel
from ..model.importing import gather_members
from ..options import Options
from ..preprocess.point_sets import read_point_sets
from ..progress import Progress, silent
from ..shapes.length_units import common_unit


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
    members, cells = gather_members(subjects, found, options, outline)
    record = {
        "options": {"alignment": options.alignment, "mirror": options.mirror},
        "reason": " ".join(["The points were imported, already in correspondence.", *notes]),
        "unit": common_unit(each.unit for each in found),
        "passed_over": list(subjects.passed_over),
        "inputs": cohort_files(subjects),
    }
    return ShapeModel.from_members(members, cells, alignment, record=record)
