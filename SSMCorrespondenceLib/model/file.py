"""`model.ssm`: a zip of one JSON manifest and plain `.npy` arrays, without pickle.

These functions take and return the fields of a `ShapeModel`. Programs use `ShapeModel.save` and
`load_model` instead.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..io.storage.archive import read_archive, write_archive
from ..io.storage.schema import Arrays, checking, ensure
from ..shapes import Array, Cells
from ..shapes.member import Member
from .file_parts import (
    read_cells,
    read_grouping,
    read_region,
    store_cells,
    store_grouping,
    store_region,
)
from .grouping import Grouping
from .migration import migrate_record
from .region import Region
from .schema import MANIFEST, check_attachments, check_modes
from .structures import label_names, with_structures

KIND = "shape model"
VERSION = 2
_ATTACHED = "attachments/"


def write_model_file(
    path: Path,
    *,
    mean: Array,
    modes: Array,
    variances: Array,
    cells: Cells,
    alignment: str,
    members: Sequence[Member],
    record: Mapping[str, Any],
    attachments: Mapping[str, Array],
    grouping: Grouping | None,
    region: Region | None,
    overwrite: bool,
) -> None:
    """Write the fields of a `ShapeModel`, whose docstring gives their shapes and units."""
    manifest: dict[str, Any] = {
        "alignment": alignment,
        "members": list(map(_entry, members)),
        "record": record,
    }
    arrays = {
        "mean": mean,
        "modes": modes,
        "variances": variances,
        "points": np.array([member.points for member in members]),
        **{_ATTACHED + name: array for name, array in attachments.items()},
    }
    store_cells(manifest, arrays, cells)
    store_grouping(arrays, grouping)
    store_region(manifest, arrays, region)
    # A reader of version 1 would ignore any of these, and then treat the model wrongly.
    newer = grouping or region or len(cells.sides)
    write_archive(path, KIND, VERSION if newer else 1, manifest, arrays, overwrite=overwrite)


def read_model_file(file: Path) -> dict[str, Any]:
    """The fields of a `ShapeModel` by name, checked against the schema."""
    as_stored, stored = read_archive(file, KIND, VERSION)
    with checking(file, "model", "Restore it from a copy, or build it again."):
        manifest = MANIFEST(as_stored, "")
        members, record = manifest["members"], migrate_record(manifest["record"])
        names = [each["name"] for each in members]
        ensure(len(set(names)) == len(names), "some of its subjects share a name")
        uncounted = set(record.get("uncounted", ()))
        ensure(
            not uncounted or uncounted < set(range(len(names))), "it leaves out unknown subjects"
        )
        arrays = Arrays(stored, S=len(members))
        mean, cells = arrays.shapes("mean"), read_cells(as_stored, arrays)
        variances, modes = arrays.numbers("variances", "M"), arrays.numbers("modes", "M", "N", 3)
        check_modes(modes, variances)
        points = arrays.shapes("points", "S") if members else arrays.numbers("points", 0)
        grouping, region = read_grouping(arrays, mean), read_region(as_stored, arrays)
        whole = (region.whole_points[0], region.whole_cells) if region else (mean, cells)
        check_attachments(arrays.under(_ATTACHED, S=len(members), N=len(whole[0])), record, *whole)
    attachments = {
        name.removeprefix(_ATTACHED): array
        for name, array in stored.items()
        if name.startswith(_ATTACHED)
    }
    if not (cells.names or region):
        # Earlier releases did not store them.
        cells = with_structures(cells, label_names(record), record, attachments)
    return {
        "mean": mean,
        "modes": modes,
        "variances": variances,
        "cells": cells,
        "alignment": manifest["alignment"],
        "members": tuple(map(_member, members, points)),
        "record": record,
        "attachments": attachments,
        "grouping": grouping,
        "region": region,
    }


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
