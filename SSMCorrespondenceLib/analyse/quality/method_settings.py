"""Parsing a method that carries options of its own, such as "mdl:anatomy=0,guards=no"."""

from __future__ import annotations

from typing import Any

from ...errors import InputError
from ...options import Options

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


def parse_method(method: str) -> dict[str, Any]:
    """The fields of `Options` that the text sets.

    >>> parse_method("MDL:anatomy=0,guards=no")
    {'method': 'mdl', 'anatomy': 0.0, 'guards': False}
    """
    name, _, settings = method.partition(":")
    defaults = Options()
    changes: dict[str, Any] = {"method": name.strip().lower()}
    for setting in filter(None, settings.split(",")):
        key, _, text = (part.strip() for part in setting.partition("="))
        if (key := key.lower().replace("-", "_")) not in _OWN:
            cause = f"{key!r} is not an option that may differ between methods."
            raise InputError(method, cause, f"Use one of: {', '.join(_OWN)}.")
        if key in changes:
            raise InputError(method, f"It gives {key} twice.", "Give each option once.")
        kind = type(getattr(defaults, key))
        try:
            changes[key] = _ANSWERS[text.lower()] if kind is bool else kind(text)
        except (KeyError, ValueError):
            remedy = f"Write {key}={'no' if kind is bool else '0.5'}, for example."
            raise InputError(method, f"{text!r} is not a value of {key}.", remedy) from None
    return changes
