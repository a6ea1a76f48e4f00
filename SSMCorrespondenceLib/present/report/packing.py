"""A page's data as JSON, with its arrays in binary and each stored once."""

from __future__ import annotations

import json
from base64 import b64encode
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...shapes import Array


@dataclass(frozen=True, eq=False)
class Rounded:
    """`values` that are stored flat, as whole steps between their extremes in `size` bytes each.

    Zero and NaN are kept exactly.
    """

    values: Array
    size: int = 2


class Packer:
    """Turns the figures' specs into JSON that refers to `arrays` by number.

    >>> packer = Packer()
    >>> packer.json({"a": np.arange(2), "b": np.arange(2), "text": "</script>"})
    '{"a":{"$array":0},"b":{"$array":0},"text":"\\\\u003c/script>"}'
    >>> packer.arrays()
    '[{"type":"u1","bytes":"AAE="}]'
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def json(self, spec: object) -> str:
        """It is safe inside a script element."""
        text = json.dumps(spec, default=self._reference, separators=(",", ":"))
        return text.replace("<", "\\u003c")

    def arrays(self) -> str:
        return f"[{','.join(self._numbers)}]"

    def _reference(self, value: Any) -> object:
        if isinstance(value, Rounded):
            stored: object = _rounded(np.ravel(value.values).astype(float), value.size)
        elif value.ndim != 1:
            return list(value) if value.ndim else value.tolist()
        else:
            stored = _binary(value) if value.dtype.kind in "fiu" else value.tolist()
        return {"$array": self._numbers.setdefault(self.json(stored), len(self._numbers))}


def _binary(array: Array, kind: str = "") -> dict[str, Any]:
    if not kind and array.dtype.kind == "f":
        kind = "f4"
    elif not kind:
        most = array.max(initial=0) if array.min(initial=0) >= 0 else np.inf
        kind = "u1" if most < 2**8 else "u2" if most < 2**16 else "i4"
    return {"type": kind, "bytes": b64encode(array.astype(f"<{kind}").tobytes()).decode()}


def _rounded(values: Array, size: int) -> dict[str, Any]:
    known, missing = np.isfinite(values), 256**size - 1
    low, high = (values[known].min(), values[known].max()) if known.any() else (0.0, 0.0)
    step = float((high - low) / (missing - 2)) or float(abs(low)) or 1.0
    first = np.round(low / step)
    counts = np.where(known, np.round(values / step) - first, missing)
    stored = {"low": float(first * step), "step": step, "missing": missing}
    return _binary(counts, f"u{size}") | stored
