"""The assignment of subjects to the folds of a cross-validation."""

from __future__ import annotations

import numpy as np

from ...errors import InputError
from ...shapes import Array

_MOST_LEFT_OUT_SINGLY = 100
_USUAL_FOLDS = 10


def assign_folds(units: Array, folds: int | str | None, random: np.random.Generator) -> Array:
    """(S,) each subject's fold, the same throughout a unit. `folds` is a count, "loo" or None.

    Labels play no part: folds stratified by the true labels would favour those over shuffled ones.
    """
    count = int(units.max()) + 1
    if folds is None:
        folds = "loo" if count <= _MOST_LEFT_OUT_SINGLY else _USUAL_FOLDS
    if folds == "loo":
        return units
    if not isinstance(folds, int) or not 2 <= folds <= count:
        remedy = f"Give a number from 2 to {count:,}, or loo to leave one out."
        raise InputError("folds", f"{folds} is out of range.", remedy)
    return random.permutation(count)[units] % folds
