"""ShapeWorks projects (`.swproj`): JSON with a row of text for each subject.

A column's prefix gives its role, and the rest of its name the domain, as in `local_particles_1`.
"""

import json
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array, Cells, Subject
from ..files import damaged, read_text
from ..formats import stem
from ..meshes.writer import write_mesh
from ..points.particles import write_particles
from ..tables.writer import write_json
from .exported import ExportedSubject

_GROUP = "group_"
_ROLES = (
    *("segmentation_", "shape_", "mesh_", "contour_", "groomed_", "constraints_", "image_"),
    *("landmarks_file_", "alignment_", "procrustes_", "feature_"),
    *("local_particles", "world_particles"),
)
_OWN = ("name", "excluded", "fixed", "notes")


def read_project(path: Path) -> tuple[list[Subject], list[str]]:
    """The subjects, whose `files` are the particles of each domain, and the names it excludes."""
    text = read_text(path)
    try:
        rows = [{key: str(cell) for key, cell in row.items()} for row in json.loads(text)["data"]]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, "it is not a ShapeWorks project") from error
    subjects, excluded = [], []
    for number, row in enumerate(rows, 1):
        # World particles may have been scaled, so they serve only where there are no others.
        files = _files(path, row, "local_particles") or _files(path, row, "world_particles")
        name = row.get("name") or (stem(files[0]) if files else f"row {number}")
        if row.get("excluded", "").lower() in ("true", "1"):
            excluded.append(name)
        elif not files:
            cause = f"It lists no particles for {name}."
            raise InputError(path, cause, "Run Optimize in ShapeWorks, and save the project.")
        else:
            covariates = {
                key.removeprefix(_GROUP): cell
                for key, cell in row.items()
                if key not in _OWN and not key.startswith(_ROLES)
            }
            subjects.append(Subject(name, files, covariates=covariates, described_by=(path,)))
    return subjects, excluded


def write_project(
    folder: Path, subjects: Sequence[ExportedSubject], cells: Cells, grouping: Collection[str]
) -> None:
    """`project.swproj` and its files. The `grouping` covariates become ShapeWorks's groups."""
    rows = []
    for each in subjects:
        row = {"name": each.name}
        if len(cells.triangles) or len(cells.lines):
            row["shape_1"] = row["groomed_1"] = mesh = f"meshes/{each.name}.vtk"
            write_mesh(folder / mesh, each.local, cells.mirrored() if each.mirrored else cells)
        for frame, points in (("local", each.local), ("world", each.world)):
            row[f"{frame}_particles_1"] = file = f"particles/{each.name}_{frame}.particles"
            write_particles(folder / file, points)
        row["alignment_1"] = _matrix(each.rigid)
        row["procrustes_1"] = _matrix(np.diag([each.scale] * 3 + [1]))
        for column, cell in each.covariates.items():
            if column in grouping:
                row[_GROUP + column] = cell
            else:
                reserved = column in _OWN or column.startswith((*_ROLES, _GROUP))
                row[f"covariate_{column}" if reserved else column] = cell
        rows.append(row)
    project = {
        "data": rows,
        "groom": {"1": {}},
        "optimize": {"number_of_particles": str(len(subjects[0].local))},
        "project": {"version": "2"},
    }
    write_json(folder / "project.swproj", project)


def _files(path: Path, row: dict[str, str], prefix: str) -> tuple[Path, ...]:
    cells = (row[key] for key in sorted(row) if key.startswith(prefix))
    return tuple(path.parent / cell.replace("\\", "/") for cell in cells if cell)


def _matrix(values: Array) -> str:
    return " ".join(f"{value:.12g}" for value in values.ravel())
