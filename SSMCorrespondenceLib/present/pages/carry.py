"""How sure carried landmarks are: the tables and charts of their report."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...analyse.transfer.carrying import Carried
from ...analyse.transfer.landmark_transfer import Placement
from ...analyse.transfer.sources import MEAN
from ...shapes import Array
from ...wording import counted
from ..report.charts import heatmap
from ..report.page import NAMES, Figure, Section, Table

# Rows of the map of spreads. More could not be told apart.
_MOST_MAPPED = 60


def rms(values: Array) -> float:
    """The root mean square of those `values` that are not NaN, or NaN if all are.

    >>> rms(np.array([1, np.nan, 7]))
    5.0
    """
    known = values[~np.isnan(values)]
    return float(np.sqrt(np.mean(known**2))) if known.size else np.nan


def leave_one_out_errors(carried: Carried) -> dict[str, float]:
    """For each marked subject, the RMSE in mm of the landmarks carried to it from the others."""
    errors = {name: rms(each.errors) for name, each in carried.placements.items()}
    return {name: error for name, error in errors.items() if not np.isnan(error)}


def spreads(carried: Carried) -> dict[str, float]:
    """The RMS spread in mm of each subject that was not marked, the largest first."""
    own = {n: rms(e.spread) for n, e in carried.placements.items() if not e.marked.any()}
    known = [name for name in own if not np.isnan(own[name])]
    return {name: own[name] for name in sorted(known, key=lambda name: -own[name])}


def placed_as(placement: Placement) -> list[str]:
    """How each landmark got its place, in a word or two."""
    return [
        "marked" if marked else "full surface" if on_surface else "model"
        for marked, on_surface in zip(placement.marked, placement.on_surface, strict=True)
    ]


def carrying_methods(carried: Carried) -> list[str]:
    what = "Regions" if carried.on_mean is None else counted(len(carried.gaps), "landmark")
    source = "the mean" if MEAN in carried.sources else counted(len(carried.sources), "subject")
    sentences = [f"{what}, marked on {source}, reached every subject through the correspondence."]
    if len(carried.sources) > 1:
        sentences.append(
            "Each landmark is the geometric median of the sources' estimates. The error was "
            "estimated by leaving out one marked subject at a time."
        )
    if refined := sum(bool(each.on_surface.any()) for each in carried.placements.values()):
        sentences.append(f"On {counted(refined, 'subject')}, they lie on the input's own surface.")
    return sentences


def distinct_labels(labels: tuple[str, ...]) -> list[str]:
    """The labels or, if some repeat and a figure would merge them, their numbers."""
    is_distinct = len(set(labels)) == len(labels)
    return list(labels) if is_distinct else [str(at) for at in range(1, len(labels) + 1)]


def confidence_sections(carried: Carried, labels: tuple[str, ...]) -> list[Section]:
    """With one source there is nothing to compare, and only the landmarks are listed."""
    unit = carried.model.unit
    columns: dict[str, list[object]] = {
        "Number": list(range(1, len(labels) + 1)),
        "Label": list(labels),
        f"From the source's shape, {unit}": list(carried.gaps),
    }
    if len(carried.sources) < 2:
        return [Section("Figures", "", [Table.of_columns(columns, "Landmarks")])]
    placements = carried.placements.values()
    columns[f"Spread, {unit}"] = list(map(rms, np.array([each.spread for each in placements]).T))
    columns[f"Leave-one-out error, {unit}"] = list(
        map(rms, np.array([e.errors for e in placements]).T)
    )
    about = (
        "Each source gives its own estimate of a landmark. The spread is the root-mean-square "
        "distance of those estimates from the result. Look first at the landmarks with the "
        "largest. An error that all the sources share does not show in it."
    )
    checked = (
        "Each marked subject's landmarks were also carried to it from the other sources alone. "
        "The distance from your own is the error to expect on the other subjects. It includes "
        "your own error in marking."
    )
    return [
        Section("Spread between the sources", about, _spread_blocks(carried, labels)),
        Section("Marked subjects", checked, [_sources_table(carried, labels)]),
        Section("Each landmark", "Over all subjects.", [Table.of_columns(columns, "Landmarks")]),
    ]


def _worst(values: Array, labels: tuple[str, ...]) -> tuple[str, float]:
    at = int(np.nanargmax(values))
    return labels[at], float(values[at])


def _spread_blocks(carried: Carried, labels: tuple[str, ...]) -> list[Figure | Table]:
    if not (ranked := spreads(carried)):
        return []
    own, unit = {name: carried.placements[name] for name in ranked}, carried.model.unit
    rows = [
        [name, ranked[name], *_worst(each.spread, labels), _surface(each)]
        for name, each in own.items()
    ]
    header = [
        "Subject",
        f"Spread, {unit}",
        "Least sure landmark",
        f"Its spread, {unit}",
        "Placed on",
    ]
    names = list(own)[:_MOST_MAPPED]
    chart = heatmap(
        f"Spread of each landmark, {unit}",
        [own[name].spread for name in names],
        distinct_labels(labels),
        names,
        "Landmark",
        "",
        "The least sure subjects come first. landmarks.csv has every value.",
    )
    return [replace(chart, wide=True, reveals=[NAMES]), Table(header, rows, "Subjects")]


def _surface(placement: Placement) -> str:
    if placement.problem:
        return f"the model's mesh ({placement.problem})"
    return "its full surface" if placement.on_surface.any() else "the model's shape"


def _sources_table(carried: Carried, labels: tuple[str, ...]) -> Table:
    unit = carried.model.unit
    rows = [
        [name, carried.sources[name].name, error, *_worst(carried.placements[name].errors, labels)]
        for name, error in leave_one_out_errors(carried).items()
    ]
    header = [
        "Subject",
        "File",
        f"Leave-one-out error, {unit}",
        "Worst landmark",
        f"Its error, {unit}",
    ]
    return Table(header, rows, "Sources")
