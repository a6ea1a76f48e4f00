"""What `map` found, in sentences and as a report."""

from __future__ import annotations

import numpy as np

from ...analyse.statistics.subject_maps import SubjectMaps
from ...shapes import Array
from ...wording import capitalised
from ..folder.analysis import left_out_tables, row_count, unit_suffix
from ..report.page import Block, Page, Section, Table
from ..report.subject_views import SubjectView, subject_figures
from ..report.words import ALPHA, p_text, with_unit
from .frames import frame_of
from .methods import methods_section
from .point_maps import (
    CORRECTIONS,
    colourings_of,
    effect_colourings,
    map_view,
    mapped_structure,
    significant_points,
    value_and_place,
)
from .test_methods import CORRECTED, flagged_alert, response_sentences

_USUAL_PERCENTILES = 0.5, 99.5


def part_names(maps: SubjectMaps) -> tuple[str, str]:
    """What the mean of a difference is called, and each subject's departure from it."""
    is_asymmetry = maps.response.is_asymmetry
    return ("directional", "fluctuating") if is_asymmetry else ("common", "individual")


def _part_titles(maps: SubjectMaps) -> list[str]:
    kind = "asymmetry" if maps.response.is_asymmetry else "change"
    return [f"{each} {kind}".capitalize() for each in part_names(maps)]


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
        (common, own), test = _part_titles(maps), shared.points
        point, frame = int(np.nanargmax(np.abs(test.effects[0]))), frame_of(response.model)
        largest = value_and_place(response, test, test.effects[0], point, frame)
        verdict = "is more" if shared.p_global <= ALPHA else "is not shown to be more"
        sentences += [
            f"{common}, which is the cohort's mean, is {with_unit(shared.mean_rms, unit)} and "
            f"{verdict} than chance: p = {p_text(shared.p_global)}.",
            f"{own}, which is each subject's departure from that, is "
            f"{with_unit(shared.individual_rms, unit)}. It includes the errors of segmentation.",
            significant_points(test),
            f"The mean's largest value is {largest} (family-wise p = {p_text(test.p_fwe[point])}).",
        ]
    return [*sentences, *response.notes]


def map_page(maps: SubjectMaps) -> Page:
    response, unit, summary = maps.response, maps.unit, map_summary(maps)
    title = capitalised(response.title)
    # Only a map that is measured from a natural zero has two signs worth telling apart.
    signed = response.main.values.shape[2] == 1 and response.is_relative
    cohort = colourings_of(response, [f"{title}, mean"], maps.mean[None], unit, signed)
    facts: dict[str, object] = {
        "Individuals" if response.study.visits else "Subjects": len(maps.names)
    }
    if shared := maps.shared:
        test = shared.points
        for name, p_values in zip(CORRECTIONS, (test.step_fwe, test.step_fdr), strict=True):
            cohort += effect_colourings(
                response, [f"Mean, where significant; {name}"], test, p_values
            )
        sizes = zip(_part_titles(maps), (shared.mean_rms, shared.individual_rms), strict=True)
        facts |= {name: with_unit(size, unit) for name, size in sizes}
        facts["p of the mean"] = p_text(shared.p_global)
    spread = colourings_of(response, [f"{title}, SD"], maps.sd[None], unit, False)
    views = [
        map_view("The cohort's mean", response, cohort, wide=False),
        map_view("The SD between subjects", response, spread, wide=False),
    ]
    told = len(summary) - len(response.notes)
    sections = [
        Section("Cohort", " ".join(summary[2:told]), views),
        _subjects(maps, signed),
        methods_section(response.model, _methods(maps)),
    ]
    frame = frame_of(response.model)
    alerts = flagged_alert(response)
    alerts += response.notes
    return Page(title, " ".join(summary[:2]), facts, sections, alerts, frame)


def _subjects(maps: SubjectMaps, signed: bool) -> Section:
    response, unit, values, indices = maps.response, maps.unit, maps.values, maps.indices
    order = np.argsort(-np.abs(list(indices.values())[-1]), kind="stable")
    names = [maps.names[at] for at in order]
    # A few extreme points would leave every other subject pale. The scale grows where they show.
    usual = np.nanpercentile(values, _USUAL_PERCENTILES)
    (own,) = colourings_of(
        response, [capitalised(response.title)], values[None, order], unit, signed, usual
    )
    titles = {
        "mean": "Mean",
        "rms": "Index",
        "individual_rms": f"{part_names(maps)[1].capitalize()} index",
    }
    columns = {titles[e] + f", {unit}" * bool(unit): own[order] for e, own in indices.items()}
    views, alone = list(map(SubjectView, names)), mapped_structure(response)
    blocks: list[Block] = [
        *subject_figures(views, response.mean, response.model.cells, [own], alone=alone),
        Table.of_columns({"Subject": names, **columns}, "Largest first"),
        *left_out_tables(response.study),
    ]
    text = "Each map is drawn on the mean shape."
    if "rms" in indices:
        text += (
            f" An index is a map's root mean square, by area. The {part_names(maps)[1]} index is "
            "what remains of it without the cohort's mean."
        )
    return Section("Subjects", text, blocks)


def _methods(maps: SubjectMaps) -> list[str]:
    sentences = response_sentences(maps.response)
    if shared := maps.shared:
        sentences += [
            "The mean was tested against zero by a one-sample permutation test, in which the signs "
            f"of the {shared.count:,} independent maps were flipped at random "
            f"{len(shared.points.null_peak) - 1:,} times.",
            CORRECTED,
        ]
    return sentences
