"""Arrays as the frozen values hold them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]


def frozen(values: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """A read-only copy, so that neither the caller nor the holder can change the other's."""
    array = np.array(values, dtype=dtype, order="C")
    array.flags.writeable = False
    return array


def freeze(value: object, **dtypes: DTypeLike) -> None:
    """Replace the named fields of a frozen dataclass by read-only arrays of those types."""
    for name, dtype in dtypes.items():
        object.__setattr__(value, name, frozen(getattr(value, name), dtype))


def is_label(values: Array) -> bool:
    """Whole numbers name regions, so nothing lies between two of them."""
    return bool((values == np.round(values)).all())
