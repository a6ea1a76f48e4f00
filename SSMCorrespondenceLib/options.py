"""Everything that decides a model. The command line, the panel and the model file derive from it.

How the work is run (jobs, cache, scheduler) is not here, since it never changes the result.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

from .errors import InputError

SURFACE_POINTS = 1024
OUTLINE_POINTS = 128
MOST_POINTS = 100_000

METHODS = {
    "blend": "description length plus total variance",
    "mem": "minimum entropy",
    "mdl": "minimum description length",
    "trace": "total variance",
    "determinant": "volume of the variation",
    "kernel-mdl": "nonlinear description length",
    "even": "nothing (equal spacing, or the bare sphere map)",
    "closest": "nothing (closest points to a typical subject)",
    "given": "nothing (the inputs' own points already correspond)",
}

BASELINES = ("even", "closest", "given")
"""The methods that optimise nothing."""


def _option(default: Any, about: str, **details: Any) -> Any:
    """A field with its help text, and optionally `choices`, `limits`, `flag` and `kind`."""
    return field(default=default, metadata={"about": about, **details})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The defaults need no tuning.

    >>> Options(points=2048, labels=[1, 2]).labels
    ('1', '2')
    """

    labels: tuple[str, ...] = _option(
        (),
        "Label value or segment name to model; repeat it to join several. "
        "Without it, all non-zero voxels are the structure.",
        flag="label",
    )
    separate: bool = _option(
        False, "Keep each label as a structure of its own, in one joint model."
    )
    spacing: str = _option(
        "",
        "Voxel size in mm of TIFF and PNG files that do not state their own, such as "
        "0.02,0.02,0.05. One number stands for all sides.",
    )
    points: int | None = _option(
        None,
        f"Corresponding points per subject: {SURFACE_POINTS} on surfaces, more on thin ones, and "
        f"{OUTLINE_POINTS} on outlines unless given.",
        kind=int,
        limits=(4, MOST_POINTS),
    )
    method: str = _option(
        "blend",
        "What the correspondence minimises. "
        + "; ".join(f"{name}: {meaning}" for name, meaning in METHODS.items())
        + ".",
        choices=tuple(METHODS),
    )
    anatomy: float = _option(
        1.0,
        "Weight of the term that keeps points on like anatomy; 0 gives the pure objective.",
        limits=(0, 100),
    )
    alignment: str = _option(
        "similarity",
        "similarity removes size from the model; rigid keeps it.",
        choices=("similarity", "rigid"),
    )
    align_each: bool = _option(
        False,
        "Align each structure by itself, rotation included, so that the model leaves out how a "
        "joint was posed.",
    )
    trim: bool = _option(
        True, "Model only the part that all subjects reach, where scans stop at different levels."
    )
    domain: str = _option(
        "auto",
        "How surfaces are first matched: through a sphere, or as free surfaces of any topology.",
        choices=("auto", "sphere", "free"),
    )
    mirror: str = _option(
        "auto",
        "auto mirrors subjects of the other side, by their `side` or else by their shape.",
        choices=("auto", "never"),
    )
    side: str = _option(
        "auto",
        "The side that the mean shows; it needs a `side` column. auto takes the commoner one.",
        choices=("auto", "left", "right"),
    )
    orientation: str = _option(
        "auto",
        "keep says that all subjects already have the same orientation, so none is turned round. "
        "auto decides from their shapes and their orientation in the scanner.",
        choices=("auto", "keep"),
    )
    ends: str = _option(
        "auto",
        "Outlines: closed, or open with ends that are fixed or free to slide. "
        "auto tells closed from open.",
        choices=("auto", "closed", "fixed", "free"),
    )
    appearance: float = _option(
        0.0, "Weight of the scans' intensities in the correspondence.", limits=(0, 100)
    )
    master: str = _option("", "A subject whose points stay where they start.")
    node_cost: float = _option(
        0.0,
        "Weight of Thodberg's cost on drift of the average points. At 0 they cannot drift.",
        limits=(0, 10_000),
    )
    curvature_cost: float = _option(
        0.0, "Weight of Thodberg's cost on the variance of curvature.", limits=(0, 10_000)
    )
    guards: bool = _option(
        True, "Keep points from piling up or folding. Turn it off only to study an objective."
    )
    optimiser: str = _option(
        "gradient",
        "search is the thesis's slow probing local search, for outlines only.",
        choices=("gradient", "search"),
    )
    skip_bad: bool = _option(False, "Go on without unusable subjects, and record them.")
    seed: int = _option(0, "Seed of every random choice.", limits=(0, 2**32 - 1))

    def __post_init__(self) -> None:
        for option in fields(self):
            object.__setattr__(self, option.name, _checked(option, getattr(self, option.name)))

    @classmethod
    def of(cls, options: Options | None, changes: Mapping[str, Any]) -> Options:
        """The user's `options`, or the defaults, with their `changes` by name."""
        if not isinstance(options, Options | None):
            remedy = "Give Options(...), or each option by its name, as in points=2048."
            raise InputError("options", f"It is of type {type(options).__name__}.", remedy)
        names = [option.name for option in fields(cls)]
        for name in (name for name in changes if name not in names):
            close = get_close_matches(name, names, n=1)
            remedy = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(names)}."
            raise InputError(name, "There is no such option.", remedy)
        return replace(options or cls(), **changes)


def as_names(values: object) -> tuple[str, ...]:
    """One or several names of labels, columns or groups as text. Whole numbers have no decimals.

    >>> as_names("age"), as_names([1, 2.0]), as_names(None)
    (('age',), ('1', '2'), ())
    """
    values = _plain(values)
    if values is None:
        return ()
    several = values if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    return tuple(
        str(each).removesuffix(".0" * isinstance(each, float)) for each in map(_plain, several)
    )


def spacing_sides(spacing: str) -> tuple[float, ...]:
    """The one to three sides of a voxel in mm, or none.

    >>> spacing_sides("0.02, 0.02, 0.05"), spacing_sides("0.5x1"), spacing_sides("")
    ((0.02, 0.02, 0.05), (0.5, 1.0), ())
    """
    with suppress(ValueError):
        sides = tuple(map(float, re.findall(r"[^\s,;x×]+", spacing)))
        if len(sides) <= 3 and all(0 < side < float("inf") for side in sides):
            return sides
    remedy = "Give up to three sides in mm, with decimal points, as in 0.02,0.02,0.05."
    raise InputError("spacing", f"{spacing!r} is not a voxel size.", remedy)


def checked_number(name: str, value: object, kind: type, low: float, high: float) -> Any:
    """The value as an int or a float, if it is one within the limits."""
    value = _plain(value)
    remedy = f"Give a {'whole number' if kind is int else 'number'} from {low:,} to {high:,}."
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise InputError(name, f"{value!r} is not a number.", remedy)
    if not low <= value <= high or kind(value) != value:
        raise InputError(name, f"{value} is out of range.", remedy)
    return kind(value)


def _plain(value: Any) -> Any:
    """A numpy scalar or array as Python's own values. This module must load without numpy."""
    return value.tolist() if hasattr(value, "tolist") else value


def _checked(option: Field[Any], value: Any) -> Any:
    name, details, value = option.name, option.metadata, _plain(value)
    kind = details.get("kind", type(option.default))
    if kind is tuple:
        several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        labels = list(map(_plain, value)) if several else [value] * (value is not None)
        for each in (each for each in labels if type(each) not in (str, int, float)):
            remedy = "Give a label value or a segment's name, or a list of them."
            raise InputError(name, f"{each!r} is not a label.", remedy)
        return as_names(labels)
    if name == "spacing":
        return ",".join(map(str, spacing_sides(",".join(as_names(value)))))
    if "limits" in details:
        is_unset = value is None and option.default is None
        return None if is_unset else checked_number(name, value, kind, *details["limits"])
    if "choices" in details and value not in details["choices"]:
        remedy = f"Use one of: {', '.join(details['choices'])}."
        raise InputError(name, f"{value!r} is not a known choice.", remedy)
    if kind is bool and value not in (True, False):
        raise InputError(name, f"{value!r} is neither True nor False.", "Give one of those.")
    if kind is str and not isinstance(value, str | int | None):
        raise InputError(name, f"{value!r} is not a name.", "Give it as text.")
    return kind("" if value is None else value)
