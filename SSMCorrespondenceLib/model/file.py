"""`model.ssm`: a zip of one JSON manifest and plain `.npy` arrays, without pickle."""

from __future__ import annotations

from dataclasses import fields
from os import PathLike
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..io.archive import read_archive, write_archive
from ..io.paths import located_model, portable_model
from ..shapes import Cells
from .shape_model import ShapeModel
from .training import Member

KIND = "shape model"
VERSION = 1
_ATTACHED = "attachments/"


def save_model(model: ShapeModel, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    model = portable_model(model, Path(path).parent)
    described = [field.name for field in fields(Member) if field.name != "points"]
    manifest = {
        "alignment": model.alignment,
        "members": [{name: getattr(each, name) for name in described} for each in model.members],
        "record": model.record,
    }
    arrays = {
        "mean": model.mean,
        "modes": model.modes,
        "variances": model.variances,
        "triangles": model.cells.triangles,
        "lines": model.cells.lines,
        "points": np.array([member.points for member in model.members]),
        **{_ATTACHED + name: array for name, array in model.attachments.items()},
    }
    write_archive(Path(path), KIND, VERSION, manifest, arrays, overwrite=overwrite)


def load_model(path: str | PathLike[str]) -> ShapeModel:
    """Open a `.ssm` file, or the `model.ssm` in a result folder."""
    file = Path(path) / "model.ssm" if Path(path).is_dir() else Path(path)
    manifest, arrays = read_archive(file, KIND, VERSION)
    try:
        described = zip(manifest["members"], arrays["points"], strict=True)
        model = ShapeModel(
            arrays["mean"],
            arrays["modes"],
            arrays["variances"],
            Cells(arrays["triangles"], arrays["lines"]),
            manifest["alignment"],
            tuple(Member(points=points, **member) for member, points in described),
            manifest["record"],
            {k.removeprefix(_ATTACHED): v for k, v in arrays.items() if k.startswith(_ATTACHED)},
        )
    except (KeyError, TypeError, ValueError) as error:
        cause = f"The model is incomplete ({error})."
        raise InputError(file, cause, "Restore it from a copy, or build it again.") from error
    shapes = {model.modes.shape[1:], *(member.points.shape for member in model.members)}
    if shapes != {model.mean.shape} or len(model.modes) != model.rank:
        cause = "Its mean, modes and subjects differ in size."
        raise InputError(file, cause, "Restore it from a copy, or build it again.")
    for name in model.names:
        # Results are written under these names, so a model from elsewhere must not hold paths.
        if "/" in name or "\\" in name:
            raise InputError(file, f"The subject name {name!r} is a path.", "Build it again.")
    return located_model(model, file.parent)
