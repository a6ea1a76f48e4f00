"""The picture of a permutation test."""

import numpy as np

from ...shapes import Array
from .charts import Series, bar_chart, with_layout, with_line
from .page import Figure
from .words import figure, p_text

_BARS, _MOST_BARS = 40, 100


def null_chart(title: str, null: Array, observed: float, p_value: float, measure: str) -> Figure:
    """A histogram of (P,) statistics under shuffling, with the observed one as a line.

    The line is at the edge of a bar, so the bars beyond it hold exactly the shuffles that make up
    the `p_value`.
    """
    reached = round(p_value * (len(null) + 1)) - 1
    # The test decides which are ties, and rounding must not move one across the line.
    is_beyond = np.arange(len(null)) >= len(null) - reached
    rising, whole = np.sort(null), np.ptp(np.append(null, observed))
    width = max(np.ptp(null) / _BARS, whole / _MOST_BARS) or 0.01
    # An accuracy takes few values, and narrower bars would leave gaps between them.
    gaps = np.diff(np.unique(rising.round(9)))
    width = max(width, min(gaps.min(initial=np.inf), whole / 10))
    steps = np.floor((rising - observed) / width + 1e-6)
    steps = np.where(is_beyond, np.maximum(steps, 0), np.minimum(steps, -1))
    series, top = [], 0
    for name, own in (("Shuffled", ~is_beyond), ("Shuffled, as high", is_beyond)):
        places, counts = np.unique(steps[own], return_counts=True)
        series.append(Series(name, observed + (places + 0.5) * width, counts))
        top = counts.max(initial=top)
    caption = (
        f"{reached:,} of {len(null):,} shuffles reached the observed {figure(observed)}, so "
        f"p = {p_text(p_value)}{', the least that so many can give' * (not reached)}."
    )
    chart = bar_chart(title, series, measure, "Shuffles", caption)
    for trace in chart.spec["data"]:
        trace["width"] = width
    chart = with_line(chart, f"Observed, {figure(observed)}", [observed] * 2, [0, top])
    return with_layout(chart, barmode="overlay")
