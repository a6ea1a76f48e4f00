"""A method to compare, written with options of its own: "mdl:anatomy=0,guards=no"."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ..errors import InputError
from ..options import BASELINES, Options
from .option_validation import ONLY_WHEN_OPTIMISING

DEFAULT_METHODS = ("mdl:anatomy=0", "mem:anatomy=0", "blend", "even")
"""The thesis's two objectives in their pure form, the default method, and no optimisation."""
# The other options say what is modelled or in what unit, and must be alike for a fair comparison.
_OWN = (
    "anatomy",
    "guards",
    "master",
    "node_cost",
    "curvature_cost",
    "optimiser",
    "appearance",
    "domain",
    "ends",
)
_ANSWERS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}


def method_options(method: str, shared: Options) -> Options:
    """
    >>> options = method_options("mdl:anatomy=0,guards=no", Options(points=64))
    >>> options.method, options.anatomy, options.guards, options.points
    ('mdl', 0.0, False, 64)
    """
    name, _, settings = method.partition(":")
    defaults = Options()
    changes: dict[str, Any] = {"method": name.strip().lower()}
    if changes["method"] in BASELINES:
        changes |= {each: getattr(defaults, each) for each in ONLY_WHEN_OPTIMISING}
    if changes["method"] == "given":
        changes["points"] = None
    seen = set()
    for setting in filter(None, settings.split(",")):
        key, _, text = (part.strip() for part in setting.partition("="))
        if (key := key.lower().replace("-", "_")) not in _OWN:
            cause = f"{key!r} is not an option that may differ between methods."
            raise InputError(method, cause, f"Use one of: {', '.join(_OWN)}.")
        if key in seen:
            raise InputError(method, f"It gives {key} twice.", "Give each option once.")
        seen.add(key)
        kind = type(getattr(defaults, key))
        try:
            changes[key] = _ANSWERS[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            remedy = f"Write {key}={'no' if kind is bool else '0.5'}, for example."
            raise InputError(method, f"{text!r} is not a value of {key}.", remedy) from None
    return replace(shared, **changes)
