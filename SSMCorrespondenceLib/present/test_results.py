"""The result folder of a test: its figures, its maps, and the shapes that it compares."""

from __future__ import annotations

from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from ..analyse.statistics.effects import Effect
from ..io.names import safe_name
from ..io.storage.paths import Paths
from ..io.tables.writer import write_table
from ..shapes import Array
from ..wording import capitalised
from .folder.analysis import Mesh, finish_analysis, study_values, unit_suffix
from .folder.joints import write_point_table
from .folder.staging import staged_folder
from .pages.test import effect_page
from .pages.test_summary import effect_summary, step_titles, term_title
from .pages.test_terms import TERM_COLUMNS, term_rows
from .report.words import ALPHA, figure


def write_effect(
    effect: Effect,
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
) -> list[str]:
    """Write what docs/statistics.md lists, whole or not at all. Returns the summary."""
    response, terms = effect.response, effect.terms
    stems = [
        "maps" if each is effect else f"terms/{number}_{safe_name(each.study.variable.name)}"
        for number, each in enumerate(terms, 1)
    ]
    values = {
        **_term_values(effect),
        "tested": response.title,
        "size": "kept" if response.request.keeps_size else "removed",
        "maps": {name: test.title for name, test in effect.maps.items()},
        "permutations": effect.permutations,
        "seed": effect.seed,
        **study_values(response),
        "terms": [
            _term_values(e) | {"file": f"{s}.vtk"} for e, s in zip(terms, stems, strict=True)
        ],
    }
    meshes = [_map_mesh(effect, effect, "maps"), *_expected_shapes(effect)]
    meshes += [
        _map_mesh(e, effect, s) for e, s in zip(terms, stems, strict=True) if e is not effect
    ]
    page = partial(effect_page, effect) if report else None
    with staged_folder(folder, overwrite=overwrite, inputs=inputs) as draft:
        for term, stem in zip(terms, stems, strict=True):
            maps, path = _maps(term), draft / f"{stem}.csv"
            path.parent.mkdir(exist_ok=True)
            rows = np.column_stack([term.mean, *maps.values()])
            write_point_table(path, [*"xyz", *maps], rows, term.cells)
        write_table(draft / "terms.csv", TERM_COLUMNS, term_rows(effect))
        if poses := effect.poses:
            header = ["pose", *_numbered("effect", effect), "p_fwe", "p_uncorrected"]
            columns = *(poses.slopes * effect.step_size), poses.p_fwe, poses.p_uncorrected
            names = [each.name for each in poses.variables]
            write_table(draft / "pose_effects.csv", header, zip(names, *columns, strict=True))
        return finish_analysis(draft, values, effect_summary(effect), meshes, effect.cells, page)


def _term_values(effect: Effect) -> dict[str, Any]:
    main = effect.maps["main"]
    name = "effect" + unit_suffix(main.unit)
    values = {
        "effect": effect.study.variable.name,
        "adjust": [each.name for each in effect.study.adjust],
        "compared": effect.design.stratum,
        "p_global": effect.p_global,
        "p_procrustes": effect.p_procrustes,
    }
    for quantity, amount in effect.amounts.items():
        key = "_".join(quantity.split())
        change = f"{key}_change{unit_suffix(amount.unit)}"
        values[f"p_{key}"] = amount.p_value
        values |= zip(_numbered(change, effect), amount.changes, strict=True)
        values |= zip(_numbered(f"{change}_interval", effect), amount.intervals, strict=True)
    return values | {
        **({"p_pose": effect.poses.p_global} if effect.poses else {}),
        "f": effect.f,
        "degrees_of_freedom": effect.degrees,
        "partial_r2": effect.partial_r2,
        "points": len(effect.mean),
        "points_fwe": (main.p_fwe <= ALPHA).sum(),
        "points_fdr": (main.p_fdr <= ALPHA).sum(),
        **_pairs("points_fwe", effect, (main.step_fwe <= ALPHA).sum(1)),
        f"largest_{name}": np.nanmax(np.abs(main.effects)),
        "contrasts": dict(zip(_numbered(name, effect), step_titles(effect), strict=True)),
    }


def _numbered(name: str, effect: Effect) -> list[str]:
    count = effect.degrees[0]
    return [name] if count == 1 else [f"{name}_{group}" for group in range(2, count + 2)]


def _pairs(name: str, effect: Effect, values: Array) -> dict[str, Array]:
    """The (K, ...) `values` of each pair's own test, if there are three or more groups."""
    has_pairs = len(effect.study.variable.groups) > 2
    return dict(zip(_numbered(name, effect), values, strict=True)) if has_pairs else {}


def _prefix(name: str) -> str:
    return "" if name == "main" else f"{name}_"


def _maps(effect: Effect) -> dict[str, Array]:
    maps: dict[str, Array] = {}
    for name, test in effect.maps.items():
        effects = _numbered("effect" + unit_suffix(test.unit), effect)
        own = {
            **dict(zip(effects, test.effects, strict=True)),
            "p_fwe": test.p_fwe,
            "p_fdr": test.p_fdr,
            "p_uncorrected": test.p_uncorrected,
            "partial_r2": test.r2,
            **_pairs("p_fwe", effect, test.step_fwe),
            **_pairs("p_fdr", effect, test.step_fdr),
        }
        maps |= {_prefix(name) + key: values for key, values in own.items()}
    if not effect.has_shapes:
        means = effect.group_maps.values()
        maps |= {f"group_mean_{number}": each for number, each in enumerate(means, 1)}
    return maps


def _map_mesh(effect: Effect, main: Effect, stem: str) -> Mesh:
    """The maps of an `effect`, which is one of the terms of `main`."""
    arrays, views = _maps(effect), []
    term = f"{term_title(effect, main)}. " * bool(main.others)
    for name, test in effect.maps.items():
        titles = [f"{term}{each}; {test.title}" for each in step_titles(effect)]
        plain, masked = (
            _numbered(_prefix(name) + each + unit_suffix(test.unit), effect)
            for each in ("effect", "significant")
        )
        arrays |= zip(masked, test.effects * (test.step_fwe <= ALPHA), strict=True)
        views += [(title, key, test.unit) for title, key in zip(titles, plain, strict=True)]
        views += [
            (f"{title}, where significant", key, test.unit)
            for title, key in zip(titles, masked, strict=True)
        ]
        if name == "main":
            arrays |= {"log_p_fwe": -np.log10(test.p_fwe), "log_p_fdr": -np.log10(test.p_fdr)}
            views.append((f"{term}Family-wise p-value", "log_p_fwe", "-log10 p"))
            views.append((f"{term}False discovery rate", "log_p_fdr", "-log10 q"))
    if effect.steps is not None:
        arrays |= zip(_numbered("displacement", effect), effect.steps, strict=True)
    title, unit = capitalised(effect.response.title), effect.maps["main"].unit
    for number, group in enumerate(() if effect.has_shapes else effect.study.variable.groups, 1):
        views.append((f"{term}{title}, mean of {group}", f"group_mean_{number}", unit))
    return Mesh(f"{stem}.vtk", effect.mean, views, arrays)


def _expected_shapes(effect: Effect) -> list[Mesh]:
    variable = effect.study.variable
    if variable.groups or not effect.has_shapes:
        return [
            Mesh(f"shapes/{number}_{safe_name(name)}.vtk", shape, [(f"Mean of {name}", None, "")])
            for number, (name, shape) in enumerate(effect.group_means.items(), 1)
        ]
    return [
        Mesh(
            f"shapes/{stop}.vtk", effect.shape_at(at), [(f"{variable.name} {figure(at)}", None, "")]
        )
        for stop, at in zip(("1_lowest", "2_mean", "3_highest"), effect.value_range, strict=True)
    ]
