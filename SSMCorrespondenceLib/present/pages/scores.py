"""The chart of a model's subjects along its modes, coloured by what else is known of them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import compress, islice

import numpy as np

from ...errors import InputError
from ...io.tables.variables import Variable, as_groups, as_numbers, holds_groups, missing_cells
from ...model import ShapeModel
from ...shapes import Array
from .. import tuning
from ..folder.tables import keys_of
from ..report.charts import Series, choice, scatter_chart, with_layout, with_rings, with_values
from ..report.page import PALETTE, Figure

_UNKNOWN = "unknown"


def score_chart(model: ShapeModel, flagged: Sequence[str] | None) -> Figure:
    """The members on pairs of the first modes, with a ring on those that are `flagged`.

    If that is None, the dots have no names either.
    """
    pairs: dict[str, Sequence[int]] = {
        f"Modes {a + 1} and {b + 1}": (a, b) for a, b in [(0, 1), (0, 2), (1, 2)] if b < model.rank
    }
    covariates = list(islice(_covariates(model), tuning.MOST_COVARIATES))
    colourings = {f"By {each.name}": (each, known) for each, known in covariates}
    everyone = np.ones(len(model.members), bool)
    colourings["No colours"] = Variable("", np.zeros(len(everyone), int), ("Subjects",)), everyone
    charts = {
        (name, by)[: 1 + bool(covariates)]: _pair(model, modes, *colouring, flagged)
        for name, modes in (pairs or {"Mode 1": (0,)}).items()
        for by, colouring in colourings.items()
    }
    menus = ["Modes to show", "Colour by"][: 1 + bool(covariates)]
    chart = choice("Subjects along the modes", charts, menus=menus)
    return replace(chart, reveals=[*chart.reveals, *["their covariates"] * bool(covariates)])


def _covariates(model: ShapeModel) -> Iterator[tuple[Variable, Array]]:
    """Each that holds a few groups or numbers, with (S,) the members for whom it is known."""
    for name in keys_of(member.covariates for member in model.members):
        cells = [member.covariates.get(name, "") for member in model.members]
        known = ~np.array(missing_cells(cells))
        cells = list(compress(cells, known))
        if len(set(cells)) < 2:
            continue
        if not holds_groups(name, cells):
            # A column with a typo is refused by a test, with the cell's name. Here it is left out.
            with suppress(InputError):
                yield as_numbers(name, cells, list(compress(model.names, known))), known
        elif (
            1 < len((groups := as_groups(name, cells)).groups) <= min(len(PALETTE), len(cells) / 2)
        ):
            yield groups, known


def _pair(
    model: ShapeModel,
    modes: Sequence[int],
    variable: Variable,
    known: Array,
    flagged: Sequence[str] | None,
) -> Figure:
    """Two modes against each other, or one against the subjects' order."""
    names, numbers = np.array(model.names), np.arange(len(model.members))
    x, y = model.scores[:, modes[0]], model.scores[:, modes[1]] if modes[1:] else numbers + 1

    def dots(name: str, own: Array) -> Series:
        return Series(
            name, x[own], y[own], subjects=None if flagged is None else names[own].tolist()
        )

    series = [
        dots(e, numbers[known][variable.values == at]) for at, e in enumerate(variable.groups)
    ]
    series = (series or [dots(variable.name, known)]) + [dots(_UNKNOWN, ~known)] * (not known.all())
    y_title = f"Mode {modes[1] + 1}, SD" if modes[1:] else "Subject"
    chart = scatter_chart("", series, f"Mode {modes[0] + 1}, SD", y_title)
    if not variable.groups:
        chart = with_values(chart, variable.name, variable.values)
    chart = with_rings(chart, dots("To check", np.isin(names, flagged or [])))
    return with_layout(chart, xaxis={"zeroline": True}, yaxis={"zeroline": bool(modes[1:])})
