"""What `instance` gives: one shape of a model, or a folder of random ones."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ..analyse.choices import check_choice
from ..analyse.instances.expected_shape import expected_shape
from ..errors import InputError
from ..geometry.connectivity import boundary_loop_numbers
from ..geometry.crossings import crossing_triangles
from ..io.files import PathLike
from ..io.meshes.writer import MESH_FORMATS
from ..io.names import listing
from ..io.tables.memory import TableLike
from ..io.tables.writer import write_json
from ..model import Member, ShapeModel
from ..options import checked_number
from ..preprocess.surface.topology import capped
from ..progress import Progress, silent
from ..shapes import Array, Surface
from ..wording import counted
from .folder.staging import staged_folder
from .folder.tables import write_scores
from .pages.frames import frame_of
from .shape import Shape

_MOST_RANDOM = 100_000
_CROSSED = (
    "Its surface passes through itself in places, as it can at a thin plate or far from the mean. "
    "Look at it before you print it or mesh its inside."
)


def instance(
    model: ShapeModel,
    sd: ArrayLike = (),
    *,
    at: Mapping[str, object] | None = None,
    table: TableLike | None = None,
    same_size: bool = False,
    subject: str | Member | None = None,
    structure: str | int | None = None,
    smooth: bool = False,
) -> Shape:
    """The mean, or the shape that one of `sd`, `at` and `subject` chooses.

    Args:
        sd: standard deviations along the first modes.
        at: values of covariates or measures, such as {"sex": "F", "age": 70}.
        table: covariates for `at`, beside the saved ones.
        same_size: give the shape `at` those values the model's size, and not its true size.
        subject: a member's name, or a fitted member. Its shape lies where it was given.
        structure: only this one of several.
        smooth: make it dense and smooth.
    """
    if sum((np.size(sd) > 0, bool(at), subject is not None)) > 1:
        raise InputError("The shape", "It is chosen in several ways.", "Give sd, at or subject.")
    if not at and (table is not None or same_size):
        name = "same_size" if same_size else "table"
        raise InputError(name, "It means nothing without --at.", "Leave it out.")
    frame = frame_of(model)
    if subject is not None:
        member = _member(model, subject)
        shape = Shape(member.points, model.cells.wound(member.mirrored), {}, (), member.name, frame)
        return _finished(model, shape, structure, smooth)
    if not isinstance(at or {}, Mapping):
        raise InputError("at", "It is not a dict.", 'Give values by column, as in {"sex": "F"}.')
    points, notes = expected_shape(model, at, table, same_size) if at else (_at(model, sd), ())
    shape = Shape(points, model.cells, {}, notes, _title(sd, at), frame)
    return _finished(model, shape, structure, smooth)


def write_random_shapes(
    model: ShapeModel,
    count: int,
    folder: PathLike,
    overwrite: bool = False,
    *,
    seed: int = 0,
    format: str = "vtk",
    structure: str | int | None = None,
    smooth: bool = False,
    progress: Progress = silent,
) -> list[str]:
    """Write the shapes of `model.sample(count, seed)`, and scores.csv. Returns the summary."""
    count = checked_number("random", count, int, 1, _MOST_RANDOM)
    seed = checked_number("seed", seed, int, 0, 2**32 - 1)
    check_choice("format", format, MESH_FORMATS)
    scores = model.random_coefficients(count, seed)
    names, crossed = [f"shape_{n:0{len(str(count))}}" for n in range(1, count + 1)], []
    with staged_folder(folder, overwrite=overwrite) as draft:
        for done, (name, own) in enumerate(zip(names, scores, strict=True), 1):
            shape = _finished(model, Shape(model.instance(own), model.cells), structure, smooth)
            shape.save(draft / f"{name}.{format}")
            crossed += [name] * bool(shape.notes)
            progress("Writing", done, count)
        write_scores(draft / "scores.csv", names, scores)
        write_json(draft / "result.json", {"random_shapes": count, "seed": seed})
    size = " They have the same size, since the model's alignment removed it."
    return [
        f"Wrote {counted(count, 'random shape')} with seed {seed}."
        + size * (model.alignment == "similarity"),
        *[f"The surface passes through itself in places on {listing(crossed)}."] * bool(crossed),
    ]


def _title(sd: ArrayLike, at: Mapping[str, object] | None) -> str:
    """
    >>> _title([0, -2], None), _title((), {"age": 70}), _title((), None)
    ('Shape with mode 2 at -2 SD', 'Shape expected for age 70', 'Mean shape')
    """
    if at:
        return f"Shape expected for {listing([f'{name} {value}' for name, value in at.items()])}"
    moved = [f"mode {n} at {own:+.3g} SD" for n, own in enumerate(np.atleast_1d(sd), 1) if own]
    return f"Shape with {listing(moved, 3)}" if moved else "Mean shape"


def _at(model: ShapeModel, sd: ArrayLike) -> Array:
    coefficients = np.atleast_1d(sd)
    is_numeric = coefficients.ndim == 1 and coefficients.dtype.kind in "fiu"
    if not (is_numeric and np.isfinite(coefficients).all()):
        remedy = "Give one for each of the first modes. For given points, use Shape."
        raise InputError("sd", "It is not a list of finite numbers.", remedy)
    return model.instance(coefficients)


def _member(model: ShapeModel, subject: str | Member) -> Member:
    if isinstance(subject, Member):
        return subject
    if subject not in model.names:
        remedy = f"Give one of: {listing(model.names)}."
        raise InputError(subject, "No subject of the model has this name.", remedy)
    return model.members[model.names.index(subject)]


def _closed_where_trimmed(shape: Shape, ends: Sequence[int]) -> Shape:
    """The shape with a flat cap on each structure whose only openings are its trimmed `ends`."""
    cells, points = shape.cells, shape.points
    parts = cells.by_structure(len(points)).values()
    for number, ((numbers, own), count) in enumerate(zip(parts, ends, strict=False)):
        if not count or boundary_loop_numbers(own.triangles).max() + 1 != count:
            continue
        closed = capped(Surface(points[numbers], own.triangles))
        caps = np.append(numbers, len(points) + np.arange(count))[
            closed.triangles[len(own.triangles) :]
        ]
        points = np.vstack([points, closed.vertices[len(numbers) :]])
        cells = replace(
            cells,
            triangles=np.vstack([cells.triangles, caps]),
            structures=np.append(cells.structures, [number] * count * bool(cells.names)),
            sides=np.vstack([cells.sides, *[[number, -1]] * len(caps) * cells.welded]),
        )
    return replace(shape, points=points, cells=cells)


def _finished(model: ShapeModel, shape: Shape, structure: str | int | None, smooth: bool) -> Shape:
    if smooth:
        ends = [] if model.region else model.record.get("trimmed_ends", [])
        shape = _closed_where_trimmed(shape.smoothed(), ends)
    shape = shape if structure is None else shape.structure(structure)
    parts = shape.cells.by_structure(len(shape.points)).values()
    if len(shape.cells.triangles) and any(
        crossing_triangles(shape.points[numbers], cells.triangles).any() for numbers, cells in parts
    ):
        return replace(shape, notes=(*shape.notes, _CROSSED))
    return shape
