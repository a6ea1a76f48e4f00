"""The result folder of `map`: a table of each subject's values, and the maps on the mean shape."""

from __future__ import annotations

from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from ..analyse.maps.sampled import POINT_COLUMN
from ..analyse.statistics.subject_maps import SubjectMaps
from ..io.names import safe_name
from ..io.storage.paths import Paths
from ..io.tables.writer import write_table
from ..wording import capitalised
from .folder.analysis import Mesh, finish_analysis, study_values, unit_suffix
from .folder.joints import write_point_table
from .folder.staging import staged_folder
from .pages.map import index_columns, map_page, map_summary, part_names
from .report.words import ALPHA


def write_maps(
    maps: SubjectMaps,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/maps.md lists, whole or not at all. Returns the summary."""
    response, unit, table = maps.response, maps.unit, maps.values
    mean, cells, title = response.mean, response.model.cells, capitalised(response.title)
    arrays = {"mean": maps.mean, "sd": maps.sd}
    views = [(f"{title}, mean", "mean", unit), (f"{title}, SD", "sd", unit)]
    values: dict[str, Any] = {
        "map": response.title,
        "unit": unit,
        "size": "kept" if response.request.keeps_size else "removed",
        **study_values(response),
    }
    if shared := maps.shared:
        test, (common, own) = shared.points, part_names(maps)
        is_significant = test.p_fwe <= ALPHA
        significant = test.effects[0] * is_significant
        arrays |= {"significant_mean": significant, "p_fwe": test.p_fwe, "p_fdr": test.p_fdr}
        views.append((f"{title}, mean where significant", "significant_mean", unit))
        values |= {
            common + unit_suffix(unit): shared.mean_rms,
            own + unit_suffix(unit): shared.individual_rms,
            "f": shared.f,
            "p_global": shared.p_global,
            "points_fwe": is_significant.sum(),
            "points_fdr": (test.p_fdr <= ALPHA).sum(),
        }
    meshes = [Mesh("maps.vtk", mean, views, arrays)] + [
        Mesh(f"shapes/{at}_{safe_name(name)}.vtk", mean, [(name, "value", unit)], {"value": row})
        for at, (name, row) in enumerate(zip(maps.names, table, strict=True), 1)
    ]
    key = response.study.visits.block if response.study.visits else "subject"
    points, indices = map(POINT_COLUMN.format, range(len(mean))), index_columns(maps)
    page = partial(map_page, maps) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=inputs) as draft:
        write_table(draft / "values.csv", [key, *points], zip(maps.names, *table.T, strict=True))
        rows = zip(maps.names, *indices.values(), strict=True)
        write_table(draft / "indices.csv", [key, *indices], rows)
        columns = np.column_stack([mean, *arrays.values()])
        write_point_table(draft / "maps.csv", [*"xyz", *arrays], columns, cells)
        return finish_analysis(draft, values, map_summary(maps), meshes, cells, page)
