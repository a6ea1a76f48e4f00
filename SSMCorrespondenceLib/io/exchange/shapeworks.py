"""ShapeWorks projects (`.swproj` or `.xlsx`), with a row of text for each subject.

A column's prefix gives its role, and the rest of its name the domain, as in `local_particles_1`.
"""

import json
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array, Cells, Subject
from ..files import damaged, read_text
from ..formats import WORKBOOKS, extension, stem
from ..meshes.writer import write_mesh
from ..names import natural_order
from ..points.particles import write_particles
from ..tables.reader import Table, sheet_table
from ..tables.workbooks import read_sheets
from ..tables.writer import write_json
from .exported import ExportedSubject

_GROUP = "group_"
_PARTICLES = ("local_particles", "world_particles")
_ROLES = (
    *("segmentation_", "shape_", "mesh_", "contour_", "groomed_", "constraints_", "image_"),
    *("landmarks_file_", "alignment_", "procrustes_", "feature_"),
    *_PARTICLES,
)
_CONTOUR = ("contour", "groomed_contour")
_OWN = ("name", "excluded", "fixed", "notes")


def is_project(path: Path) -> bool:
    """Whether a file is a .swproj, or a workbook with a column of particles."""
    with suppress(InputError):
        return path.suffix.lower() == ".swproj" or any(
            column.startswith(_PARTICLES)
            for column in (_data_sheet(path).columns if extension(path) in WORKBOOKS else ())
        )
    return False


def read_project(path: Path) -> tuple[list[Subject], list[str]]:
    """The subjects, whose `files` are the particles of each domain, and the names it excludes."""
    rows = _rows(path)
    subjects, excluded = [], []
    for number, row in enumerate(rows, 1):
        # World particles may have been scaled, so they serve only where there are no others.
        domains = _files(path, row, "local_particles") or _files(path, row, "world_particles")
        files = tuple(domains.values())
        names = tuple(domains) if len(domains) > 1 and not "".join(domains).isdecimal() else ()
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
            subjects.append(
                Subject(
                    name, files, covariates=covariates, described_by=(path,), structure_names=names
                )
            )
    return subjects, excluded


def write_project(
    folder: Path, subjects: Sequence[ExportedSubject], cells: Cells, grouping: Collection[str]
) -> None:
    """`project.swproj` and its files. The `grouping` covariates become ShapeWorks's groups."""
    rows = []
    for each in subjects:
        row = {"name": each.name}
        if len(cells.triangles) or len(cells.lines):
            # ShapeWorks takes any other .vtk file for a surface.
            given, groomed = ("shape", "groomed") if len(cells.triangles) else _CONTOUR
            row[f"{given}_1"] = row[f"{groomed}_1"] = mesh = f"meshes/{each.name}.vtk"
            write_mesh(folder / mesh, each.local, cells.wound(each.mirrored))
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


def _rows(path: Path) -> list[dict[str, str]]:
    if extension(path) in WORKBOOKS:
        table = _data_sheet(path)
        return [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    text = read_text(path)
    try:
        return [{key: str(cell) for key, cell in row.items()} for row in json.loads(text)["data"]]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise damaged(path, "it is not a ShapeWorks project") from error


def _data_sheet(path: Path) -> Table:
    """As in ShapeWorks, the sheet named "data" or else the first."""
    sheets = read_sheets(path)
    return sheet_table(sheets.get("data") or next(iter(sheets.values()), []), path)


def _files(path: Path, row: dict[str, str], prefix: str) -> dict[str, Path]:
    """The file of each domain, by its name."""
    keys = (key for key in sorted(row, key=natural_order) if key.startswith(prefix) and row[key])
    return {
        key.removeprefix(prefix).lstrip("_"): path.parent / row[key].replace("\\", "/")
        for key in keys
    }


def _matrix(values: Array) -> str:
    return " ".join(f"{value:.12g}" for value in values.ravel())
