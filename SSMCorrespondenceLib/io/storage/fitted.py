"""The subjects in a result folder of `fit` or `complete`."""

import hashlib
import json
from pathlib import Path

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ..files import read_text
from ..names import safe_name
from ..points.point_lists import read_points


def fingerprint(mean: Array) -> str:
    """A hash of a model's (N, 3) mean, which identifies the model."""
    return hashlib.sha256(np.asarray(mean, "<f8").tobytes()).hexdigest()[:16]


def read_fitted(folder: Path, mean: Array) -> list[tuple[str, Array, bool]]:
    """Each subject's name, (N, 3) points and whether it is mirrored, for the model of `mean`."""
    folder = folder.parent if folder.name == "points" else folder
    try:
        result = json.loads(read_text(folder / "result.json"))
        model = result["model"]
        sides = {safe_name(each["subject"]): bool(each["mirrored"]) for each in result["fitted"]}
    except (ValueError, LookupError, TypeError) as error:
        cause = "It is not a result of `fit` or `complete`."
        raise InputError(folder, cause, "Give the folder that one of them wrote.") from error
    if model != fingerprint(mean):
        cause = "Its subjects were fitted to another model."
        raise InputError(folder, cause, "Fit them to this one first.")
    subjects = []
    for name, mirrored in sides.items():
        points = read_points(file := folder / "points" / f"{name}.particles")[0]
        if points.shape != mean.shape:
            cause = f"It has {len(points):,} points, but the model has {len(mean):,}."
            raise InputError(file, cause, "Fit the subject again.")
        subjects.append((name, points, mirrored))
    return subjects
