"""What `map` found, in sentences and as a report."""

from __future__ import annotations

import numpy as np

from ...analyse.statistics.subject_maps import SubjectMaps
from ...shapes import Array
from ...wording import capitalised
from ..folder.analysis import left_out_tables, p_text, row_count, unit_suffix
from ..report.page import Figure, Page, Section, Table
from ..report.shape_view import shape_view
from ..report.words import with_unit
from .point_maps import ALPHA, colour_key, colourings_of, masked_colourings, significant_points

_MOST_SHOWN = 50


def part_names(maps: SubjectMaps) -> tuple[str, str]:
    """What the mean of a difference is called, and each subject's departure from it."""
    is_asymmetry = maps.response.is_asymmetry
    return ("directional", "fluctuating") if is_asymmetry else ("common", "individual")


def index_columns(maps: SubjectMaps) -> dict[str, Array]:
    """The `indices` by their headings in a table."""
    names = {"rms": "index", "individual_rms": f"{part_names(maps)[1]}_index"}
    return {names.get(e, e) + unit_suffix(maps.unit): own for e, own in maps.indices.items()}


def map_summary(maps: SubjectMaps) -> list[str]:
    response, unit, indices = maps.response, maps.unit, maps.indices
    name, values = ("index", indices["rms"]) if "rms" in indices else ("mean", indices["mean"])
    low, middle, high = (with_unit(each, unit) for each in np.percentile(values, [0, 50, 100]))
    kept = f", with size {'kept' if response.request.keeps_size else 'removed'}"
    sentences = [
        f"Mapped {response.title} in {row_count(response.study)}{kept * response.follows_size}.",
        f"Its {name} over the shape has a median of {middle}, and runs from {low} to {high}.",
    ]
    if shared := maps.shared:
        kind = "asymmetry" if response.is_asymmetry else "change"
        common, own = (f"{each} {kind}".capitalize() for each in part_names(maps))
        verdict = "is more" if shared.p_global <= ALPHA else "is not shown to be more"
        sentences += [
            f"{common}, which is the cohort's mean, is {with_unit(shared.mean_rms, unit)} and "
            f"{verdict} than chance: p = {p_text(shared.p_global)}.",
            f"{own}, which is each subject's departure from that, is "
            f"{with_unit(shared.individual_rms, unit)}. It includes the errors of segmentation.",
            significant_points(shared.points),
        ]
    return [*sentences, *response.notes]


def map_page(maps: SubjectMaps) -> Page:
    response, unit, summary = maps.response, maps.unit, map_summary(maps)
    mean, cells, main = response.mean, response.model.cells, response.main
    # Only a map that is measured from a natural zero has two signs worth telling apart.
    signed = main.values.shape[2] == 1 and (response.is_difference or response.follows_size)
    key = colour_key(signed, response.follows_size and unit == "mm")
    cohort = colourings_of(["Mean"], maps.mean[None], unit, signed)
    facts: dict[str, object] = {"Subjects": len(maps.names)}
    if shared := maps.shared:
        test = shared.points
        cohort += masked_colourings(["Mean, where significant"], test, test.step_fwe)
        sizes = zip(part_names(maps), (shared.mean_rms, shared.individual_rms), strict=True)
        facts |= {name.capitalize(): with_unit(size, unit) for name, size in sizes}
        facts["p of the mean"] = p_text(shared.p_global)
    spread = colourings_of(["SD"], maps.sd[None], unit, False)
    views = [
        shape_view("The cohort's mean", mean, cells, (), cohort, key, wide=False),
        shape_view("The SD between subjects", mean, cells, (), spread, wide=False),
    ]
    columns = index_columns(maps)
    order = np.argsort(-np.abs(list(columns.values())[-1]), kind="stable")
    shown = order[:_MOST_SHOWN]
    own = colourings_of([maps.names[at] for at in shown], maps.values[shown], unit, signed)
    caption = key + f" The menu has the first {_MOST_SHOWN}." * (len(order) > _MOST_SHOWN)
    rows = [[maps.names[at], *(each[at] for each in columns.values())] for at in order]
    blocks: list[Figure | Table] = [
        shape_view("", mean, cells, (), own, caption, wide=False),
        Table(["Subject", *columns], rows, "Largest first", wide=False),
        *left_out_tables(response.study),
    ]
    text = "Each map is drawn on the mean shape. An index is a map's root mean square, by area."
    told = len(summary) - len(response.notes)
    sections = [
        Section("Cohort", " ".join(summary[2:told]), views),
        Section("Subjects", text, blocks),
    ]
    return Page(capitalised(response.title), " ".join(summary[:2]), facts, sections, response.notes)
