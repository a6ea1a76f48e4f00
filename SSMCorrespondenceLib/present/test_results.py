"""The result folder of a test: its figures, its maps, and the shapes that it compares."""

from __future__ import annotations

from functools import partial
from os import PathLike

import numpy as np

from ..analyse.statistics.effects import Effect
from ..io.names import safe_name
from ..io.storage.paths import Paths
from ..io.tables.writer import write_table
from ..shapes import Array
from .folder.analysis import Mesh, finish_analysis, study_values
from .folder.joints import write_point_table
from .folder.staging import staged_folder
from .pages.test import effect_page
from .pages.test_summary import ALPHA, effect_summary, step_titles
from .report.words import figure


def write_effect(
    effect: Effect,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/statistics.md lists, whole or not at all. Returns the summary."""
    study, maps = effect.study, _maps(effect)
    values = {
        "effect": study.variable.name,
        "adjust": [each.name for each in study.adjust],
        "p_global": effect.p_global,
        "p_procrustes": effect.p_procrustes,
        "p_size": effect.p_size,
        **({"p_pose": effect.poses.p_global} if effect.poses else {}),
        "f": effect.f,
        "degrees_of_freedom": [len(effect.slopes), effect.design.degrees],
        "partial_r2": effect.partial_r2,
        "points": len(effect.mean),
        "points_fwe": (effect.p_fwe <= ALPHA).sum(),
        "points_fdr": (effect.p_fdr <= ALPHA).sum(),
        "largest_effect_mm": np.abs(effect.effect_mm).max(),
        "contrasts": dict(zip(_numbered("effect_mm", effect), step_titles(effect), strict=True)),
        "compared": effect.design.stratum,
        "permutations": effect.permutations,
        "seed": effect.seed,
        **study_values(study),
    }
    meshes = [_map_mesh(effect, maps), *_expected_shapes(effect)]
    page = partial(effect_page, effect) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=inputs) as draft:
        rows = np.column_stack([effect.mean, *maps.values()])
        write_point_table(draft / "maps.csv", [*"xyz", *maps], rows, effect.cells)
        if poses := effect.poses:
            header = ["pose", *_numbered("effect", effect), "p_fwe", "p_uncorrected"]
            columns = *(poses.slopes * effect.step_size), poses.p_fwe, poses.p_uncorrected
            names = [each.name for each in poses.variables]
            write_table(draft / "pose_effects.csv", header, zip(names, *columns, strict=True))
        return finish_analysis(draft, values, effect_summary(effect), meshes, effect.cells, page)


def _numbered(name: str, effect: Effect) -> list[str]:
    count = len(effect.slopes)
    return [name] if count == 1 else [f"{name}_{group}" for group in range(2, count + 2)]


def _maps(effect: Effect) -> dict[str, Array]:
    return {
        **dict(zip(_numbered("effect_mm", effect), effect.effect_mm, strict=True)),
        "p_fwe": effect.p_fwe,
        "p_fdr": effect.p_fdr,
        "p_uncorrected": effect.p_uncorrected,
        "partial_r2": effect.r2_map,
    }


def _map_mesh(effect: Effect, maps: dict[str, Array]) -> Mesh:
    titles = step_titles(effect)
    plain, masked = _numbered("effect_mm", effect), _numbered("significant_mm", effect)
    arrays = {
        **maps,
        **dict(zip(masked, effect.effect_mm * (effect.p_fwe <= ALPHA), strict=True)),
        **dict(zip(_numbered("displacement", effect), effect.steps, strict=True)),
        "log_p_fwe": -np.log10(effect.p_fwe),
        "log_p_fdr": -np.log10(effect.p_fdr),
    }
    views = [
        *((title, name, "mm") for title, name in zip(titles, plain, strict=True)),
        *((f"{t}, where significant", name, "mm") for t, name in zip(titles, masked, strict=True)),
        ("Family-wise p-value", "log_p_fwe", "-log10 p"),
        ("False discovery rate", "log_p_fdr", "-log10 q"),
    ]
    return Mesh("maps.vtk", effect.mean, views, arrays)


def _expected_shapes(effect: Effect) -> list[Mesh]:
    variable = effect.study.variable
    if variable.groups:
        return [
            Mesh(f"shapes/{number}_{safe_name(name)}.vtk", shape, [(f"Mean of {name}", None, "")])
            for number, (name, shape) in enumerate(effect.group_means.items(), 1)
        ]
    values = variable.values
    stops = {"1_lowest": values.min(), "2_mean": values.mean(), "3_highest": values.max()}
    return [
        Mesh(
            f"shapes/{stop}.vtk", effect.shape_at(at), [(f"{variable.name} {figure(at)}", None, "")]
        )
        for stop, at in stops.items()
    ]
