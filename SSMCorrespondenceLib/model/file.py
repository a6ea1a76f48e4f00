"""`model.ssm`: a zip of one JSON manifest and plain `.npy` arrays, without pickle."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from ..io.storage.archive import read_archive, write_archive
from ..io.storage.paths import located_model, portable_model
from ..io.storage.schema import Arrays, checking, ensure
from ..shapes import Array
from ..shapes.member import Member
from .migration import migrated
from .schema import MANIFEST, check_attachments, check_modes
from .shape_model import ShapeModel

KIND = "shape model"
VERSION = 1
_ATTACHED = "attachments/"


def save_model(model: ShapeModel, path: str | PathLike[str], *, overwrite: bool = False) -> None:
    model = portable_model(model, Path(path).parent)
    manifest = {
        "alignment": model.alignment,
        "members": [_entry(each) for each in model.members],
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
    manifest, stored = read_archive(file, KIND, VERSION)
    with checking(file, "model", "Restore it from a copy, or build it again."):
        manifest = MANIFEST(manifest, "")
        members, record = manifest["members"], migrated(manifest["record"])
        names = [each["name"] for each in members]
        ensure(len(set(names)) == len(names), "some of its subjects share a name")
        uncounted = set(record.get("uncounted", ()))
        ensure(
            not uncounted or uncounted < set(range(len(names))), "it leaves out unknown subjects"
        )
        arrays = Arrays(stored, S=len(members))
        mean, cells = arrays.shapes("mean"), arrays.cells()
        variances, modes = arrays.numbers("variances", "M"), arrays.numbers("modes", "M", "N", 3)
        check_modes(modes, variances)
        points = arrays.shapes("points", "S") if members else arrays.numbers("points", 0)
        check_attachments(arrays.under(_ATTACHED, **arrays.sizes), record, mean, cells)
    model = ShapeModel(
        mean,
        modes,
        variances,
        cells,
        manifest["alignment"],
        tuple(map(_member, members, points)),
        record,
        {k.removeprefix(_ATTACHED): v for k, v in stored.items() if k.startswith(_ATTACHED)},
    )
    return located_model(model, file.parent)


def _entry(member: Member) -> dict[str, Any]:
    return {
        "name": member.name,
        "mirrored": member.mirrored,
        "files": member.files,
        "covariates": member.covariates,
        "measures": member.measures,
        "notes": member.notes,
        "warnings": member.warnings,
    }


def _member(entry: dict[str, Any], points: Array) -> Member:
    return Member(
        name=entry["name"],
        points=points,
        mirrored=entry.get("mirrored", False),
        files=entry.get("files", {}),
        covariates=entry.get("covariates", {}),
        measures=entry.get("measures", {}),
        notes=entry.get("notes", ()),
        warnings=entry.get("warnings", ()),
    )
