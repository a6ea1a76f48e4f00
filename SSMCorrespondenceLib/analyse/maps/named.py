"""The maps that can be asked for by name. A new one is a function and a row of `MAPS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from os import PathLike, fspath
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...geometry.sampling import nearest
from ...io.names import listing
from ...model import ShapeModel
from ...shapes import Array
from ...wording import counted, in_unit
from . import tuning
from .asymmetry import asymmetry
from .geometric import displacement, local_area
from .request import MapRequest
from .sampled import mesh_array, scan_intensity, table_values
from .thickness import gap, thickness

MapChoice = str | PathLike[str] | Array
"""A name from `MAPS`, a CSV file, or (members, N) values in the order of the model's members."""


@dataclass(frozen=True)
class MapKind:
    """One kind of map.

    Attributes:
        compute: gives (S, N) values or (S, N, 3) vectors, with NaN where there is none.
        title: what a sentence calls it; {} stands for the request's argument.
        unit: of the values; empty if that is not known.
        is_ratio: whether its logarithm is analysed, so that differences are percentages. Only such
            a map has the unit "%".
        is_asymmetry: whether it compares two sides, so that it has an index, and a mean to test.
        follows_size: whether it heeds the request's `keeps_size`.
        is_length: whether it is a distance within one subject, and no departure from another shape.
        qualifier: what follows the title if there is an argument.
    """

    compute: Callable[[MapRequest], Array]
    title: str
    unit: str = ""
    is_ratio: bool = False
    is_asymmetry: bool = False
    follows_size: bool = False
    is_length: bool = False
    qualifier: str = ""

    def for_model(self, model: ShapeModel) -> MapKind:
        """With the model's own unit of length."""
        return replace(self, unit=in_unit(self.unit, model.unit))


MAPS = {
    "shape": MapKind(displacement, "shape", "mm", follows_size=True),
    "area": MapKind(local_area, "local area", "%", is_ratio=True, follows_size=True),
    "asymmetry": MapKind(asymmetry, "asymmetry", "mm", is_asymmetry=True, follows_size=True),
    "thickness": MapKind(
        thickness,
        "thickness",
        "mm",
        follows_size=True,
        is_length=True,
        qualifier=" of structure {}",
    ),
    "gap": MapKind(
        gap, "gap", "mm", follows_size=True, is_length=True, qualifier=" to structure {}"
    ),
    "intensity": MapKind(scan_intensity, "scan intensity"),
    "array": MapKind(mesh_array, "{}"),
}


@dataclass(frozen=True, eq=False)
class Sampled:
    """The (S, N, D) `values` of a map, or their logarithms if it is a ratio. D is 1 or 3.

    `known` (N,) marks the points that have values. The others hold zeros, and `notes` say so.
    """

    kind: MapKind
    values: Array
    known: Array
    notes: tuple[str, ...] = ()

    def shown(self, values: Array) -> Array:
        """(..., N) in the map's unit, from (..., N, D) values or differences between them."""
        plain = values[..., 0] if values.shape[-1] == 1 else np.linalg.norm(values, axis=-1)
        return np.where(self.known, self.in_unit(plain), np.nan)

    def in_unit(self, values: Array) -> Array:
        return 100 * np.expm1(values) if self.kind.is_ratio else values


def is_named(choice: MapChoice, name: str) -> bool:
    return isinstance(choice, str) and choice.casefold() == name


def sample_map(choice: MapChoice, request: MapRequest) -> Sampled:
    """The chosen map of each of the request's members."""
    kind, argument = _look_up(choice, request)
    request = replace(request, argument=argument, notes=[])
    values = np.asarray(kind.compute(request), float)
    values = values.reshape(*values.shape[:2], -1)
    if kind.is_ratio:
        values = np.log(np.where(values > 0, values, np.nan))
    title = kind.title + kind.qualifier * bool(argument)
    kind = replace(kind.for_model(request.model), title=title.format(argument))
    return _completed(kind, values, request)


def _look_up(choice: MapChoice, request: MapRequest) -> tuple[MapKind, str]:
    """The kind of map, and its argument."""
    model = request.model
    if not isinstance(choice, str | PathLike):
        values, size = np.asarray(choice), (len(model.members), len(model.mean))
        if values.shape != size or values.dtype.kind not in "biuf":
            remedy = f"Give numbers of shape {size}: a row for each member, in the model's order."
            raise InputError("map", f"It holds {values.dtype} of shape {values.shape}.", remedy)
        rows = dict(zip(model.names, values, strict=True))
        return MapKind(lambda own: np.array([rows[e.name] for e in own.members]), "the map"), ""
    name, _, argument = (text := fspath(choice)).partition(":")
    if name.casefold() in MAPS:
        return MAPS[name.casefold()], argument
    if Path(text).suffix.lower() in (".csv", ".tsv"):
        return MapKind(table_values, "the map"), text
    remedy = f"Use one of {', '.join(MAPS)}, or a CSV file. For an array, write array:{text}."
    raise InputError("map", f'There is no map "{text}".', remedy)


def _completed(kind: MapKind, values: Array, request: MapRequest) -> Sampled:
    """Drop the points that many subjects lack, and fill the other gaps."""
    present, mean = np.isfinite(values.sum(2)), request.model.mean
    has_any = present.any(1)
    known = present[has_any].sum(0) >= max(tuning.FEWEST_WITH_VALUE * has_any.sum(), 1)
    subject = f"The map of {kind.title}"
    if not known.any():
        cause = "No point has a value in nearly all subjects."
        raise InputError(subject, cause, "Check the files that it is read from.")
    lacking = ~present & known
    names = np.array([each.name for each in request.members])
    if poor := names[lacking.sum(1) > tuning.MOST_FILLED * known.sum()].tolist():
        cause = f"It has no value at most points of {listing(poor)}."
        raise InputError(subject, cause, "Correct their files, or leave them out.")
    for own, has, lacks in zip(values, present, lacking, strict=True):
        if lacks.any():
            own[lacks] = own[has][nearest(mean[lacks], mean[has])]
    values[:, ~known] = 0
    notes = request.notes
    if not known.all():
        notes.append(f"{subject} has no value at {counted(int((~known).sum()), 'point')}.")
    if filled := names[lacking.any(1)].tolist():
        notes.append(f"Gaps in the map were filled from the nearest point in {listing(filled)}.")
    return Sampled(kind, values, known, tuple(notes))
