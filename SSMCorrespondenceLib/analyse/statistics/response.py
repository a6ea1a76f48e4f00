"""What a study analyses: its subjects' shapes or a map of theirs, as they are or as they change."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np

from ...errors import InputError
from ...geometry.form import Form
from ...io.cohorts.subject_tables import SIDES
from ...io.files import PathLike, as_paths
from ...io.names import listing
from ...io.tables.memory import TableLike
from ...model import ShapeModel
from ...options import as_names
from ...progress import Progress, silent
from ...runtime.workers import Workers
from ...shapes import Array
from ..choices import check_choice
from ..maps.alignment import has_arbitrary_scales
from ..maps.named import MAPS, MapChoice, MapKind, Sampled, is_named, sample_map
from ..maps.request import MapRequest, along, measuring_normals
from ..measures.given_sizes import AREA, VOLUME
from ..measures.sizes import CENTROID_SIZE, subject_sizes
from .amounts import Quantity
from .covariates import covariate_table
from .study import Study, plan_study

SIZES = ("auto", "keep", "remove")


@dataclass(frozen=True, eq=False)
class Response:
    """The values of a `study`'s R rows. `choice` names their map, or is None for shape itself.

    Attributes:
        has_scale: whether the subjects are in one unit, so that their sizes can be compared.
        is_between_sides: whether each row is a patient's left side minus the right.
    """

    study: Study
    request: MapRequest
    choice: MapChoice | None
    has_scale: bool
    is_between_sides: bool

    @property
    def model(self) -> ShapeModel:
        return self.request.model

    @property
    def is_change(self) -> bool:
        return bool(self.study.visits and self.study.visits.is_change)

    @property
    def is_difference(self) -> bool:
        """Whether zero means that there is no change, or no asymmetry."""
        return self.is_change or self._kind.is_asymmetry

    @property
    def is_asymmetry(self) -> bool:
        return self.is_between_sides or self._kind.is_asymmetry

    @property
    def unit(self) -> str:
        return self._kind.unit

    @property
    def follows_size(self) -> bool:
        """Whether it matters if size is kept or removed."""
        return self._kind.follows_size

    @property
    def is_relative(self) -> bool:
        """Whether each value compares two shapes, so that its sign matters."""
        return self.is_difference or self.is_departure

    @property
    def is_departure(self) -> bool:
        """Whether its values are measured from another shape, and not within one."""
        return self.follows_size and not self._kind.is_length

    @property
    def title(self) -> str:
        """What a sentence calls it, such as "change in local area (ES minus ED)"."""
        return self._title_of(self._kind.title)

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
        """One number for each row, by name and with the one that says most first.

        They are the sizes for shape, the index for an asymmetry, and the mean for another map.
        """
        quantities, main = {}, self.main
        if self.is_asymmetry and (self.is_between_sides or not self.is_change):
            quantities["asymmetry index"] = Quantity(self.rms(main.values), self.unit)
        elif self.choice is not None and main.values.shape[2] == 1:
            quantities["mean"] = Quantity(main.values[..., 0] @ self.weights, self.unit)
        for name, values in self._sizes[0].items():
            quantities[name] = Quantity(self.study.rows(np.log(values)[:, None])[:, 0])
        return quantities

    def shown(self, values: Array) -> Array:
        """(..., N) in the `unit`, from (..., N, D) values of the map or differences of them."""
        return self._sampled.shown(values)

    def rms(self, values: Array) -> Array:
        """(...,) the root mean square of (..., N, D) values over the shape."""
        return np.sqrt((values**2).sum(-1) @ self.weights)

    @property
    def notes(self) -> tuple[str, ...]:
        arbitrary = (
            "The subjects' sizes differ too much to be in one unit, so size was removed. If the "
            "sizes are real, use --size keep."
        )
        own = [arbitrary] * (self.follows_size and not self.has_scale)
        return (*self.study.notes, *own, *(() if self.choice is None else self._sampled.notes))

    @property
    def size_notes(self) -> tuple[str, ...]:
        """What should be known about the sizes among the `quantities`."""
        return self._sizes[1]

    @cached_property
    def _sizes(self) -> tuple[dict[str, Array], tuple[str, ...]]:
        """The chosen members' (S,) sizes, and remarks. Area stands in where there is no volume."""
        if self.choice is not None:
            return {}, ()
        model, members = self.model, self.request.members
        sizes = subject_sizes(model, members, shapes=self.request.inputs, workers=Workers(1))
        radii = {"size": sizes.columns[CENTROID_SIZE]}
        notes = sizes.notes * bool(sizes.estimated.any())
        if 0 < (unknown := ~(sizes.columns[VOLUME] > 0)).sum() < len(members):
            names = [each.name for each in compress(members, unknown)]
            notes += (f"Volume is not tested, as it is not known for {listing(names)}.",)
        for name, column in (("volume", VOLUME), ("area", AREA)) * self.has_scale:
            found = {
                key.removesuffix(column).replace("_", " ") + name: values
                for key, values in sizes.columns.items()
                if key.endswith(column) and (values > 0).all()
            }
            if found:
                return found | radii, notes
        return radii, ()

    @property
    def _kind(self) -> MapKind:
        return MAPS["shape"].for_model(self.model) if self.choice is None else self._sampled.kind

    @cached_property
    def _other(self) -> MapRequest:
        return replace(self.request, keeps_size=not self.request.keeps_size)

    @cached_property
    def _sampled(self) -> Sampled:
        return sample_map("shape" if self.choice is None else self.choice, self.request)

    def _along_normals(self, keeps_size: bool) -> Sampled:
        values = along(self.offsets(keeps_size), self.normals)
        return self._titled(Sampled(self._kind, values, np.ones(len(self.mean), bool)), keeps_size)

    def _by_row(self, sampled: Sampled, keeps_size: bool) -> Sampled:
        return self._titled(replace(sampled, values=self.study.rows(sampled.values)), keeps_size)

    def _titled(self, sampled: Sampled, keeps_size: bool) -> Sampled:
        size = f", size {'kept' if keeps_size else 'removed'}" * sampled.kind.follows_size
        title = self._title_of(sampled.kind.title) + size
        return replace(sampled, kind=replace(sampled.kind, title=title))

    def _title_of(self, name: str) -> str:
        if not (visits := self.study.visits):
            return name
        if self.is_between_sides:
            return f"asymmetry{f' of {name}' * (name != 'shape')} ({visits.title})"
        return (
            f"change in {name} ({visits.title})" if self.is_change else f"{name} at {visits.title}"
        )


def plan_response(
    model: ShapeModel,
    columns: Sequence[str],
    table: TableLike | None = None,
    *,
    map: MapChoice = "shape",
    size: str = "auto",
    shapes: PathLike | Iterable[PathLike] = (),
    images: PathLike | None = None,
    progress: Progress = silent,
    takes_several: bool = False,
    **choices: Any,
) -> Response:
    """The study of these `columns`, and what it analyses. `choices` are those of `plan_study`.

    Args:
        map: a per-subject map to analyse in place of shape; docs/maps.md lists them.
        size: "keep" or "remove". "auto" keeps it, unless the subjects' scales are arbitrary.
        shapes, images: the subjects' files and a folder of their scans, for a map that reads them.
        takes_several: whether the analysis can take several visits `together`.
    """
    check_choice("size", size, SIZES)
    if choices.get("together") and not takes_several:
        remedy = "Use change, or test the column of visits within each patient."
        raise InputError("together", "Only a classifier takes several visits together.", remedy)
    sides = _sides(model, table) if is_named(map, "asymmetry") else ()
    if is_between_sides := len(sides) == 2:
        if choices.get("change") or choices.get("together"):
            cause = "The two sides of a patient are already compared with each other."
            raise InputError("change", cause, "Analyse the sides of one visit at a time.")
        map, choices = "shape", choices | {"change": "side", "visits": sides}
    adjust = (*columns[1:], *as_names(choices.pop("adjust", ())))
    study = plan_study(model, next(iter(columns), None), table, adjust=adjust, **choices)
    if is_between_sides and len({model.members[at].mirrored for at in study.chosen}) < 2:
        cause = "No side was mirrored, so the points of left and right do not correspond."
        raise InputError("The model", cause, "Build it with a side column, and with --mirror auto.")
    has_scale = size == "keep" or not has_arbitrary_scales(model, study.chosen)
    keeps_size = has_scale and size != "remove"
    request = MapRequest(model, study.chosen, keeps_size, as_paths(shapes), images, progress)
    choice = None if is_named(map, "shape") else map
    return Response(study, request, choice, has_scale, is_between_sides)


def _sides(model: ShapeModel, table: TableLike | None) -> list[str]:
    """How the table spells right and left, as far as it has them."""
    rows = covariate_table(model, table)[0]
    spelt = {
        SIDES.get(cell.lower()): cell for cell in (rows.find("side") and rows.column("side")) or ()
    }
    return [spelt[side] for side in "RL" if side in spelt]
