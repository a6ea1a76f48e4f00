"""The folder of an analysis: result.json, the meshes that it lists, and a report."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import MissingPackageError
from ...io.meshes.writer import write_mesh
from ...io.tables.writer import write_json
from ...shapes import Array, Cells
from ...shapes.length_units import LENGTH_UNITS, MILLIMETRES
from ...wording import counted
from ..report.page import Page, Table, write_page

if TYPE_CHECKING:
    # They need scipy, which `predict` does not.
    from ...analyse.statistics.response import Response
    from ...analyse.statistics.study import Study


@dataclass(frozen=True, eq=False)
class Mesh:
    """(N, 3) `points` in the model's frame or a subject's own, with point `arrays`.

    `views` are the ways to show it: a title, the array to colour by or None, and its unit.
    On a `mirrored` subject, triangles are wound the other way.
    """

    file: str
    points: Array
    views: Sequence[tuple[str, str | None, str]]
    arrays: Mapping[str, Array] = field(default_factory=dict)
    mirrored: bool = False


def finish_analysis(
    draft: Path,
    values: Mapping[str, Any],
    summary: Sequence[str],
    meshes: Sequence[Mesh] = (),
    cells: Cells | None = None,
    page: Callable[[], Page] | None = None,
) -> list[str]:
    """Complete the draft of a `staged_folder`. Returns the summary, and why a report is missing."""
    sentences = list(summary)
    for mesh in meshes:
        wound = cells.wound(mesh.mirrored) if cells else Cells()
        write_mesh(draft / mesh.file, mesh.points, wound, mesh.arrays)
    if page:
        try:
            write_report(page(), draft)
        except MissingPackageError as error:
            sentences.append(f"The report was not made. {error}")
    shapes = [
        {"file": mesh.file, "title": title, "array": array, "unit": unit}
        for mesh in meshes
        for title, array, unit in mesh.views
    ]
    write_json(draft / "result.json", {**values, "summary": sentences, "shapes": shapes})
    return sentences


def write_report(page: Page, draft: Path) -> None:
    """Write report.html in the draft of a `staged_folder`, under the name of that folder."""
    write_page(page, draft / "report.html", name=draft.parent.resolve().name)


def study_values(response: Response) -> dict[str, Any]:
    """Who took part, and in what unit, for result.json."""
    study = response.study
    return {
        "length_unit": response.model.unit,
        "subjects": len(study.names),
        "groups": group_sizes(study),
        "block": study.blocks and study.blocks.name,
        "blocks": study.blocks and len(study.blocks.groups),
        "visits": study.visits and study.visits.title,
        "left_out": study.left_out,
    }


def group_sizes(study: Study) -> dict[str, int]:
    variable = study.variable
    return {name: int((variable.values == at).sum()) for at, name in enumerate(variable.groups)}


def row_count(study: Study) -> str:
    """How many were analysed, such as "60 subjects"."""
    return counted(len(study.names), "individual" if study.visits else "subject")


def unit_suffix(unit: str) -> str:
    """The end of the name of a column in this unit. Any length is "_mm", so names never vary.

    >>> unit_suffix("%"), unit_suffix("px"), unit_suffix("")
    ('_percent', '_mm', '')
    """
    unit = MILLIMETRES if unit in LENGTH_UNITS else unit
    return f"_{unit}".replace("%", "percent") if unit else ""


def left_out_tables(study: Study) -> list[Table]:
    rows = list(study.left_out.items())
    return [Table(["Subject", "Reason"], rows, "Left out", wide=False)] if rows else []
