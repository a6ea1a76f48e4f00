"""A model's appearance, as figures."""

from __future__ import annotations

from ...model import ShapeModel
from ...model.appearance import appearance_of
from ..report.charts import Series, line_chart
from ..report.page import Figure
from ..report.shape_view import Colouring, Slider, shape_view
from ..viewing.appearance import depth_columns


def appearance_figures(model: ShapeModel) -> list[Figure]:
    """The mean shape tinted by intensity, with a slider for each mode, and the mean profile."""
    appearance = appearance_of(model)
    sliders = [
        Slider(f"Appearance {number}", None, f"{share:.1%}")
        for number, share in enumerate(appearance.shares, 1)
    ]
    colourings, ends = [], ("darker", "brighter")
    for name, column in depth_columns(appearance).items():
        mean, steps = appearance.mean[:, column], appearance.modes[..., column]
        depth = abs(appearance.offsets[column])
        title = f"{depth:.2g} {model.unit} {name}" if depth else name.capitalize()
        colourings.append(Colouring(title, mean, "Intensity", True, steps=steps, ends=ends))
    caption = "Red is brighter than the structure's surroundings on average, and blue darker."
    view = shape_view("", model.mean, model.cells, sliders, colourings[::-1], caption)
    profile = Series("Mean", appearance.offsets, appearance.mean.mean(0), appearance.mean.std(0))
    caption = "The mean profile, with a band of one standard deviation between points."
    across = f"{model.unit} outwards"
    return [view, line_chart("Across the boundary", [profile], across, "Intensity", caption)]
