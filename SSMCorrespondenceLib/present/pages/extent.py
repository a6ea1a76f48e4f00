"""What a model's report and summary say about trimming its subjects to a common extent."""

from __future__ import annotations

import numpy as np

from ...geometry.connectivity import boundary_vertices, neighbour_average
from ...model import ShapeModel
from ...shapes import Array
from ...shapes.member_measures import structures_in
from ...wording import about
from ..report.charts import Series, bar_chart
from ..report.page import Section
from ..report.shape_view import Colouring, shape_view

_MOST_ON_AXIS = 25


def extent_sentences(model: ShapeModel) -> list[str]:
    """For the summary of a model. There are none unless it was trimmed."""
    if not (trimmed := _trimmed(model)):
        return []
    sentences = [
        about(
            name,
            f"Trimming took off {mm.min():.3g} to {mm.max():.3g} {model.unit}, which is "
            f"{percent.min():.0f} to {percent.max():.0f}% of a subject's surface. "
            f"The shortest is {model.names[percent.argmin()]}.",
        )
        for name, (mm, percent) in trimmed.items()
    ]
    return [
        "The scans stop at different levels, so only the part that all subjects reach is "
        "modelled, and the model is open there.",
        *sentences,
        "To model the subjects as given, use --no-trim.",
    ]


def extent_section(model: ShapeModel, anonymous: bool) -> Section:
    if not (trimmed := _trimmed(model)):
        return Section("Common extent")
    order = np.argsort(sum(mm for mm, _ in trimmed.values()), kind="stable")
    names = None if anonymous else [model.names[at] for at in order]
    # The names of a large cohort would not fit on the axis.
    places = names if names and len(names) <= _MOST_ON_AXIS else np.arange(1, len(order) + 1)
    bars = [
        Series(name or "Trimmed", places, mm[order], subjects=names)
        for name, (mm, _) in trimmed.items()
    ]
    caption = "The subject that loses least has set the level."
    blocks = [bar_chart("Length trimmed from each subject", bars, "Subject", model.unit, caption)]
    if not model.region:
        triangles = model.cells.triangles
        edge = neighbour_average(triangles) @ boundary_vertices(triangles) > 0
        tint = Colouring.of_part("Where the model ends", edge, "The rest of the mean")
        title = "The part that is modelled"
        blocks.insert(0, shape_view(title, model.mean, model.cells, (), [tint], wide=False))
    return Section("Common extent", " ".join(extent_sentences(model)), blocks)


def _trimmed(model: ShapeModel) -> dict[str, Array]:
    """For each trimmed structure by name, (2, S) the mm and the percentage that members lost."""
    found: dict[str, Array] = {}
    for number, member in enumerate(model.members if "trimmed_ends" in model.record else ()):
        for name, own in structures_in(member.measures).items():
            if "trimmed_mm" in own:
                figures = found.setdefault(name, np.zeros((2, len(model.members))))
                figures[:, number] = own["trimmed_mm"], own.get("trimmed_percent", 0)
    return found
