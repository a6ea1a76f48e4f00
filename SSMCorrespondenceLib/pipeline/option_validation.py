"""Options that mean nothing for a cohort or its method are refused, never silently ignored."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any

from ..errors import InputError, Problem
from ..options import BASELINES, Options

_ONLY_FOR = {"domain": "surface", "trim": "surface", "ends": "outline", "optimiser": "outline"}
ONLY_WHEN_OPTIMISING = ("optimiser", "node_cost", "curvature_cost", "appearance")


def refuse_inapplicable_options(options: Options, kind: str, structures: int) -> None:
    """For subjects of this `kind`, "surface" or "outline", with so many `structures` each."""
    causes = {
        name: f"It applies to {own}s, but the subjects are {kind}s."
        for name, own in _ONLY_FOR.items()
        if own != kind
    }
    if options.method in BASELINES:
        cause = f"It steers the optimiser, but method {options.method} optimises nothing."
        causes |= dict.fromkeys(ONLY_WHEN_OPTIMISING, cause)
    if options.method == "given":
        causes["points"] = "Method given keeps the points that the subjects have."
        causes["orientation"] = "Method given takes each subject's pose from its points."
    if structures < 2:
        causes["align_each"] = "Each subject has only one structure. --separate gives several."
    defaults = Options()
    problems = [
        Problem(name, cause, "Leave this option out.")
        for name, cause in causes.items()
        if getattr(options, name) != getattr(defaults, name)
    ]
    if problems:
        raise InputError.of(problems)


def options_for_new_subjects(
    own: Options, changes: Mapping[str, Any], changeable: Sequence[str]
) -> Options:
    """A model's `own` options with the user's `changes` to the `changeable` ones."""
    names = {each.name for each in fields(Options)}
    known = {name: value for name, value in changes.items() if name in names}
    options = replace(own, **{"skip_bad": False, **known})
    causes = {}
    for name in changes:
        if name not in known:
            causes[name] = "There is no such option."
        elif name not in changeable and getattr(options, name) != getattr(own, name):
            causes[name] = f"The model fixes this option at {getattr(own, name)!r}."
    if causes:
        remedy = f"Leave it out. For new subjects you can change {', '.join(changeable)}."
        raise InputError.of(Problem(name, cause, remedy) for name, cause in causes.items())
    return options
