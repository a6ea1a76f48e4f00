"""Each subject's volume, area and centroid size, in all and by structure."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ...geometry.connectivity import encloses_volume, piece_numbers
from ...geometry.measures import enclosed_volume, lengths, triangle_areas
from ...geometry.similarity import rms_radius
from ...geometry.subdivision import Subdivision
from ...io.files import PathLike, as_paths
from ...io.names import listing
from ...model import Member, ShapeModel
from ...preprocess.units import other_units, unit_factors
from ...runtime.workers import Workers
from ...shapes import Array, Cells
from . import tuning
from .given_sizes import AREA, VOLUME, given_sizes

LENGTH, CENTROID_SIZE = "length_mm", "centroid_size_mm"


@dataclass(frozen=True, eq=False)
class Sizes:
    """The sizes of S subjects.

    Attributes:
        columns: (S,) values by their headings in measures.csv, NaN where there is none.
        estimated: (S,) whether volume and area come from the model's mesh, for want of the input.
        notes: sentences on what is missing, estimated or perhaps not in mm.
        files: the inputs that were read again.
    """

    columns: dict[str, Array]
    estimated: Array
    notes: tuple[str, ...]
    files: tuple[Path, ...] = ()


def subject_sizes(
    model: ShapeModel,
    subjects: Sequence[Member] | None = None,
    *,
    shapes: PathLike | Iterable[PathLike] = (),
    workers: Workers | None = None,
) -> Sizes:
    """The sizes of the model's members, or of `subjects` that were fitted to it, as given.

    The columns are volume_mm3, area_mm2 and centroid_size_mm, and length_mm for outlines. Several
    structures are added up, and also have columns of their own, such as talus_volume_mm3.
    `shapes` says where the inputs are, for a model of an earlier release, which lacks their sizes.
    """
    subjects = model.members if subjects is None else subjects
    parts, whole = _parts(model), model.region.whole_cells if model.region else model.cells
    needed = subjects if any(each.is_whole for each in parts) else ()
    known, files = given_sizes(model, whole.names or ("",), needed, as_paths(shapes), workers)
    rows = [_row(parts, each.points, known.get(each.name, {})) for each in subjects]
    if model.aligns_each:
        for row, each in zip(rows, subjects, strict=True):
            row[CENTROID_SIZE] = model.radius(each) * len(model.mean) ** 0.5
    estimated = np.array([bool(needed) and each.name not in known for each in subjects], bool)
    names = [each.name for each in subjects]
    notes = _kind_notes(model, parts) + unit_notes(subjects)
    if estimated.any():
        who = "All subjects" if estimated.all() else listing(np.compress(estimated, names).tolist())
        notes.append(
            f"{who}: Volume and area are those of the model's mesh, which is usually a few percent "
            "smaller than the input. `measure` gives the input's own if --shapes says where it is."
        )
    return Sizes(_columns(rows), estimated, tuple(notes), files)


def mesh_sizes(model: ShapeModel, shapes: Iterable[Array]) -> dict[str, Array]:
    """The same columns for S shapes of (N, 3) points, from the model's mesh alone."""
    parts = _parts(model)
    return _columns([_row(parts, each, {}) for each in shapes])


def size_names(model: ShapeModel) -> list[str]:
    """The headings of the columns that have values for this model."""
    return [name for name, values in mesh_sizes(model, [model.mean]).items() if values[0] >= 0]


@dataclass(frozen=True, eq=False)
class _Part:
    """One structure: the `numbers` of its points, and its own `cells` on those.

    It `is_whole` if it stands for all of one structure of the inputs, whose sizes are then its own.
    """

    name: str
    numbers: Array
    cells: Cells
    is_whole: bool

    @cached_property
    def closed(self) -> bool:
        if len(self.cells.triangles):
            return encloses_volume(self.cells.triangles)
        return len(self.cells.lines) == len(self.numbers)

    def sizes(self, shape: Array) -> dict[str, float]:
        """Of this structure in an (N, 3) shape."""
        points, triangles = shape[self.numbers], self.cells.triangles
        centred = points - points.mean(0)
        sizes = {VOLUME: np.nan, AREA: np.nan}
        if len(triangles):
            if self.is_whole:
                # Flat triangles cut the corners of the surface that their points lie on.
                points, triangles = self._smoothed(points), self._smoothed.cells.triangles
            sizes[AREA] = float(triangle_areas(points, triangles).sum())
            sizes[VOLUME] = abs(enclosed_volume(points, triangles)) if self.closed else np.nan
        elif len(self.cells.lines):
            starts, ends = centred[self.cells.lines.T]
            enclosed = float(lengths(np.cross(starts, ends).sum(0))) / 2
            sizes[AREA] = enclosed if self.closed else np.nan
            sizes[LENGTH] = float(lengths(ends - starts).sum())
        return sizes | {CENTROID_SIZE: float(np.linalg.norm(centred))}

    @cached_property
    def _smoothed(self) -> Subdivision:
        return Subdivision.of(self.cells, len(self.numbers), levels=1)


def _parts(model: ShapeModel) -> list[_Part]:
    # Points that were imported or taken as given are the subjects themselves.
    sampled = "topology" in model.record
    region, parts = model.region, []
    wholes = region.whole_cells.by_structure(region.whole_points.shape[1]) if region else {}
    for name, (numbers, cells) in model.cells.by_structure(len(model.mean)).items():
        uncut = not region or 0 < _closed_pieces(cells) == _closed_pieces(wholes[name][1])
        parts.append(_Part(name, numbers, cells, sampled and uncut))
    return parts


def _closed_pieces(cells: Cells) -> int:
    """The number of a surface's pieces, or 0 if any is open."""
    if not encloses_volume(cells.triangles):
        return 0
    return int(piece_numbers(cells.triangles).max()) + 1


def _row(
    parts: Sequence[_Part], shape: Array, given: Mapping[str, Mapping[str, float]]
) -> dict[str, float]:
    """One subject's values by heading. `given` has the sizes of its input, by structure."""
    own = [each.sizes(shape) for each in parts]
    for part, sizes in zip(parts, own, strict=True):
        if part.is_whole and part.name in given:
            sizes |= {key: given[part.name].get(key, np.nan) for key in (VOLUME, AREA)}
            sizes[VOLUME] = sizes[VOLUME] if part.closed else np.nan
    row = {key: sum(sizes[key] for sizes in own) for key in own[0]}
    row[CENTROID_SIZE] = float(np.linalg.norm(shape - shape.mean(0)))
    for part, sizes in zip(parts, own, strict=True) if len(parts) > 1 else ():
        row |= {"_".join([*part.name.split(), key]): value for key, value in sizes.items()}
    return row


def _columns(rows: Sequence[Mapping[str, float]]) -> dict[str, Array]:
    return {key: np.array([row[key] for row in rows]) for key in (rows[0] if rows else ())}


def _kind_notes(model: ShapeModel, parts: Sequence[_Part]) -> list[str]:
    if not len(model.cells.edges):
        return ["The model's points are not joined, so there is no volume or area."]
    unclosed = [each.name or "the shape" for each in parts if not each.closed]
    if len(model.cells.triangles):
        trimmed = "The subjects were trimmed to a common extent, and are measured up to it."
        return [
            *[trimmed] * any(model.record.get("trimmed_ends", ())),
            *[f"No volume is given for {listing(unclosed)}, since an open surface has none."]
            * bool(unclosed),
        ]
    return [
        "An outline has no volume.",
        *[f"No area is given for {listing(unclosed)}, since an open outline has none."]
        * bool(unclosed),
    ]


def unit_notes(subjects: Sequence[Member]) -> list[str]:
    """Sentences on subjects that seem to be in other units, or at arbitrary scales."""
    radii = np.array([rms_radius(each.points) for each in subjects])
    pairs = zip(subjects, factors := unit_factors(radii), strict=True)
    notes = [f"{each.name}: {other_units(factor)}" for each, factor in pairs if factor != 1]
    usual = radii[factors == 1]
    if len(usual) and (ratio := usual.max() / usual.min()) > tuning.MOST_SIZE_RATIO:
        notes.append(
            f"The largest subject is {ratio:,.0f} times as long as the smallest. If their scales "
            "are arbitrary, so are all volumes, areas and lengths."
        )
    return notes
