"""The picture of a permutation test."""

import numpy as np

from ...shapes import Array
from .charts import Series, line_chart, with_layout
from .page import Figure


def null_chart(title: str, null: Array, observed: float, measure: str) -> Figure:
    """A histogram of (P,) statistics under shuffling, with the observed one as a line."""
    counts, edges = np.histogram(null, min(40, max(1, len(np.unique(null.round(9))) // 3)))
    series = [
        Series("Shuffled", np.repeat(edges, 2), np.pad(np.repeat(counts, 2), 1)),
        Series("Observed", [observed] * 2, [0, counts.max()], dashed=True),
    ]
    caption = (
        "The further the observed value lies to the right of the shuffled ones, the stronger "
        "the evidence against chance."
    )
    chart = line_chart(title, series, measure, "Permutations", caption)
    chart.spec["data"][0] |= {"mode": "lines", "fill": "tozeroy"}
    return with_layout(chart, yaxis={"rangemode": "tozero"})
