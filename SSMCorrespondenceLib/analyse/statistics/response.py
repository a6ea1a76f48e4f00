"""What a study analyses: its subjects' shapes or a map of theirs, as they are or as they change."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...model import ShapeModel
from ...progress import Progress, silent
from ...shapes import Array, Subject
from ..choices import check_choice
from ..maps.alignment import has_arbitrary_scales
from ..maps.named import MAPS, MapChoice, Sampled, sample_map
from ..maps.request import MapRequest, along, measuring_normals
from .amounts import Quantity
from .study import Study, plan_study, plan_whole_cohort, study_table

SIZES = ("auto", "keep", "remove")


@dataclass(frozen=True, eq=False)
class Response:
    """The values of a `study`'s R rows. `choice` names their map, or is None for shape itself."""

    study: Study
    request: MapRequest
    choice: MapChoice | None
    is_between_sides: bool = False

    @property
    def model(self) -> ShapeModel:
        return self.request.model

    @property
    def is_change(self) -> bool:
        return bool(self.study.visits and self.study.visits.is_change)

    @property
    def is_difference(self) -> bool:
        """Whether zero means that there is no change, or no asymmetry."""
        return self.is_change or self.main.kind.is_difference

    @property
    def title(self) -> str:
        """What a sentence calls it, such as "change in local area (ES minus ED)"."""
        name = "shape" if self.choice is None else self._sampled.kind.title
        if not (visits := self.study.visits):
            return name
        if self.is_between_sides:
            return f"asymmetry ({visits.title})"
        return f"change in {name} ({visits.title})" if self.is_change else f"{name} at {visits.title}"

    @cached_property
    def mean(self) -> Array:
        """(N, 3) of all the shapes in the study."""
        return self.request.shapes.mean(0)

    @cached_property
    def normals(self) -> Array | None:
        return measuring_normals(self.mean, self.model.cells)

    @cached_property
    def weights(self) -> Array:
        """(N,) each point's share of the area or length on which the main map has values."""
        extents = Form(self.mean, self.model.cells).extents * self.main.known
        return extents / extents.sum()

    def offsets(self, keeps_size: bool) -> Array:
        """(R, N, 3) mm from the mean shape, or of change."""
        shapes = (self.request if keeps_size == self.request.keeps_size else self._other).shapes
        return self.study.rows(shapes - shapes.mean(0))

    @property
    def tests_size(self) -> bool:
        """Whether the global test includes size. For shape, it does only if the model does."""
        keeps = self.request.keeps_size
        return keeps and (self.choice is not None or self.model.alignment == "rigid")

    @cached_property
    def main(self) -> Sampled:
        if self.choice is None:
            return self._along_normals(self.request.keeps_size)
        return self._by_row(self._sampled, self.request.keeps_size)

    @cached_property
    def maps(self) -> dict[str, Sampled]:
        """The main map, and for shape also those that show it in other ways."""
        maps, keeps_size = {"main": self.main}, self.request.keeps_size
        if self.choice is None and keeps_size:
            maps["size_free"] = self._along_normals(False)
        if self.choice is None and len(self.model.cells.edges):
            maps["area"] = self._by_row(sample_map("area", self.request), keeps_size)
        return maps

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        """One number for each row, by name: sizes for shape, and the average of a map."""
        quantities = {}
        if self.choice is None:
            logs = {name: np.log(sizes) for name, sizes in _sizes(self.request).items()}
            quantities = {e: Quantity(self.study.rows(v[:, None])[:, 0]) for e, v in logs.items()}
        is_asymmetry = self.is_between_sides or self.main.kind.is_difference
        if is_asymmetry and not (self.is_change and not self.is_between_sides):
            quantities["asymmetry index"] = Quantity(self.rms(self.main.values), self.main.kind.unit)
        elif self.choice is not None and self.main.values.shape[2] == 1:
            means = self.main.values[..., 0] @ self.weights
            quantities["mean"] = Quantity(means, self.main.kind.unit)
        return quantities

    def rms(self, values: Array) -> Array:
        """(...,) the root mean square of (..., N, D) values over the shape."""
        return np.sqrt((values**2).sum(-1) @ self.weights)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.study.notes, *self.main.notes)

    @cached_property
    def _other(self) -> MapRequest:
        return replace(self.request, keeps_size=not self.request.keeps_size)

    @cached_property
    def _sampled(self) -> Sampled:
        return sample_map("shape" if self.choice is None else self.choice, self.request)

    def _along_normals(self, keeps_size: bool) -> Sampled:
        values = along(self.offsets(keeps_size), self.normals)
        return _titled(Sampled(MAPS["shape"], values, np.ones(len(self.mean), bool)), keeps_size)

    def _by_row(self, sampled: Sampled, keeps_size: bool) -> Sampled:
        return _titled(replace(sampled, values=self.study.rows(sampled.values)), keeps_size)


def plan_response(
    model: ShapeModel,
    columns: Sequence[str],
    table: Any = None,
    *,
    map: MapChoice | None = None,
    size: str = "auto",
    cohort: Iterable[Subject] | None = None,
    images: str | PathLike[str] | None = None,
    progress: Progress = silent,
    **choices: Any,
) -> Response:
    """The study of these `columns`, and what it analyses. `choices` are those of `plan_study`.

    Args:
        map: a per-subject map to analyse in place of shape; docs/maps.md lists them.
        size: "keep" or "remove". "auto" keeps it, unless the subjects' scales are arbitrary.
        cohort, images: the subjects' files and a folder of their scans, for a map that reads them.
    """
    check_choice("size", size, SIZES)
    is_asymmetry = isinstance(map, str) and map.casefold() == "asymmetry"
    if is_between_sides := is_asymmetry and _has_both_sides(model, table):
        if choices.get("change") or choices.get("together"):
            cause = "The two sides of a patient are already compared with each other."
            raise InputError("change", cause, "Analyse the sides of one visit at a time.")
        map, choices = None, choices | {"change": "side", "visits": _sides(model, table)}
    if isinstance(map, str) and map.casefold() == "shape":
        map = None
    if columns:
        adjust = choices.pop("adjust", ())
        adjust = [*columns[1:], *([adjust] if isinstance(adjust, str) else adjust)]
        study = plan_study(model, columns[0], table, adjust=adjust, **choices)
    else:
        study = plan_whole_cohort(model, table, **choices)
    members = [model.members[at] for at in study.chosen]
    if is_between_sides and len({each.mirrored for each in members}) < 2:
        cause = "No side was mirrored, so the points of left and right do not correspond."
        raise InputError("The model", cause, "Build it with a side column, and with --mirror auto.")
    keeps_size = size != "remove"
    if size == "auto" and has_arbitrary_scales(model, members):
        keeps_size = False
        note = (
            "The subjects' sizes differ too much to be in one unit, so size was removed. If the "
            "sizes are real, use --size keep."
        )
        study = replace(study, notes=(*study.notes, note), has_scale=False)
    files = None if cohort is None else tuple(cohort)
    request = MapRequest(model, members, keeps_size, files, images, progress)
    return Response(study, request, map, is_between_sides)


def _sides(model: ShapeModel, table: Any) -> list[str]:
    """How the table spells right and left, as far as it has them."""
    rows = study_table(model, table)
    cells = rows.column("side") if rows.find("side") else ()
    spelt = {cell[:1].upper(): cell for cell in cells}
    return [spelt[side] for side in "RL" if side in spelt]


def _has_both_sides(model: ShapeModel, table: Any) -> bool:
    return len(_sides(model, table)) == 2


def _titled(sampled: Sampled, keeps_size: bool) -> Sampled:
    if not sampled.kind.follows_size:
        return sampled
    title = f"{sampled.kind.title}, size {'kept' if keeps_size else 'removed'}"
    return replace(sampled, kind=replace(sampled.kind, title=title))


def _sizes(request: MapRequest) -> dict[str, Array]:
    from ...geometry.measures import enclosed_volume

    model = request.model
    sizes = {"size": np.array([model.radius(each) for each in request.members])}
    if len(model.cells.triangles):
        volumes = [enclosed_volume(e.points, model.cells.triangles) for e in request.members]
        sizes["volume"] = np.abs(volumes)
    return sizes
