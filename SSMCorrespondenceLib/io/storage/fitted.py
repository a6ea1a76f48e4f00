"""The subjects in a result folder of `fit` or `complete`."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ...shapes.member import Member
from ..files import read_text
from ..names import safe_name
from ..points.point_lists import read_points
from ..tables.numbers import is_number
from ..tables.reader import read_table
from .paths import located_names, portable_names


def fingerprint(mean: Array) -> str:
    """A hash of a model's (N, 3) mean, which identifies the model."""
    return hashlib.sha256(np.asarray(mean, "<f8").tobytes()).hexdigest()[:16]


def read_fitted(folder: Path, mean: Array) -> list[Member]:
    """The subjects, with their input files where the result names them, for this (N, 3) `mean`."""
    folder = folder.parent if folder.name == "points" else folder
    try:
        result = json.loads(read_text(folder / "result.json"))
        model = result["model"]
        sides = {safe_name(each["subject"]): bool(each["mirrored"]) for each in result["fitted"]}
        warned = {safe_name(e["subject"]): tuple(e.get("warnings", ())) for e in result["fitted"]}
        files = {
            safe_name(name): _located(own, folder) for name, own in result.get("files", {}).items()
        }
    except (AttributeError, ValueError, LookupError, TypeError) as error:
        cause = "It is not a result of `fit` or `complete`."
        raise InputError(folder, cause, "Give the folder that one of them wrote.") from error
    if model != fingerprint(mean):
        cause = "Its subjects were fitted to another model."
        raise InputError(folder, cause, "Fit them to this one first.")
    subjects, rows = [], _rows(folder / "subjects.csv")
    for name, mirrored in sides.items():
        points = read_points(file := folder / "points" / f"{name}.particles").points
        if points.shape != mean.shape:
            cause = f"It has {len(points):,} points, but the model has {len(mean):,}."
            raise InputError(file, cause, "Fit the subject again.")
        covariates, figures = rows.get(name, ({}, {}))
        known = files.get(name, {}), covariates, figures
        subjects.append(Member(name, points, mirrored, *known, warnings=warned[name]))
    return subjects


def stored_files(members: Sequence[Member], folder: Path) -> dict[str, dict[str, str]]:
    """For `files` in the result.json of `folder`: each subject's SHA-256 by input file."""
    names = portable_names((file for each in members for file in each.files), folder)
    return {e.name: {names[file]: digest for file, digest in e.files.items()} for e in members}


def _rows(path: Path) -> dict[str, tuple[dict[str, str], dict[str, float]]]:
    """Each subject's covariates and figures, which follow and precede the column `file`."""
    rows = {}
    # The table only adds to the points, so one that was removed or reshaped is passed over.
    with suppress(ValueError):
        table = read_table(path)
        end = table.columns.index("file")
        for name, row in zip(table.column("subject"), table.rows, strict=True):
            cells = list(zip(table.columns, row, strict=True))
            figures = {k: float(v) for k, v in cells[1:end] if is_number(v)}
            covariates = {k.removesuffix(" (covariate)"): v for k, v in cells[end + 1 :]}
            rows[safe_name(name)] = covariates, figures
    return rows


def _located(files: dict[str, str], folder: Path) -> dict[str, str]:
    return {path: str(files[name]) for name, path in located_names(files, folder).items()}
