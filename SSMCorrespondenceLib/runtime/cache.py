"""Results kept on disk under a digest of everything that they depend on, without pickle."""

from __future__ import annotations

import hashlib
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..errors import InputError
from ..io.storage.archive import read_archive, write_archive
from ..shapes import Array

_KIND = "cached result"
# An entry, or the draft of one. Other programs keep their files in folders named .cache too.
_ENTRY = re.compile(r"[0-9a-f]{40}\.cached|\.[0-9a-f]{32}\.part")
_PACKAGE = __name__.partition(".")[0]


@cache
def library_versions() -> dict[str, str]:
    import scipy
    from vtkmodules import __version__ as vtk_version

    versions = {"SSMCorrespondence": __version__, "Python": sys.version.split()[0]}
    versions |= {"numpy": np.__version__, "scipy": scipy.__version__, "VTK": vtk_version}
    try:
        # Importing it only for its version would slow the builds that read no volume.
        return versions | {"SimpleITK": version("SimpleITK")}
    except PackageNotFoundError:
        return versions


@cache
def _code_digest() -> str:
    """A result is stale as soon as any code changes, whatever the version number says."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest(
        [library_versions(), hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()]
    )


def digest(value: object) -> str:
    """Of arrays, JSON values and this library's dataclasses, nested in any way."""
    arrays: dict[str, Array] = {}
    hasher = hashlib.sha256(repr(_packed(value, arrays)).encode())
    for array in arrays.values():
        hasher.update(f"{array.shape}{array.dtype}".encode() + array.tobytes())
    return hasher.hexdigest()


class Cache:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._used: set[Path] = set()

    def _path(self, stage: str, key: object) -> Path:
        path = self._folder / f"{digest([_code_digest(), stage, key])[:40]}.cached"
        self._used.add(path)
        return path

    def load(self, stage: str, key: object) -> Any:
        """None if there is no whole entry."""
        try:
            manifest, arrays = read_archive(self._path(stage, key), _KIND, 1)
            return _unpacked(manifest["value"], arrays)
        except (InputError, KeyError, TypeError, AttributeError):
            return None

    def save(self, stage: str, key: object, value: object) -> None:
        arrays: dict[str, Array] = {}
        manifest = {"value": _packed(value, arrays)}
        write_archive(self._path(stage, key), _KIND, 1, manifest, arrays, overwrite=True)

    def prune(self) -> None:
        """Forget what this job had no use for, such as subjects that have left the study."""
        for path in set(self._folder.glob("*")) - self._used:
            if _ENTRY.fullmatch(path.name):
                # One that another program holds open goes next time.
                with suppress(OSError):
                    path.unlink()


def _packed(value: Any, arrays: dict[str, Array]) -> Any:
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if is_dataclass(value):
        held = {field.name: _packed(getattr(value, field.name), arrays) for field in fields(value)}
        return {"class": [type(value).__module__, type(value).__name__], "fields": held}
    if isinstance(value, Mapping):
        return {"fields": {name: _packed(each, arrays) for name, each in value.items()}}
    if isinstance(value, list | tuple):
        return [_packed(each, arrays) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any, arrays: Mapping[str, Array]) -> Any:
    if isinstance(value, list):
        return tuple(_unpacked(each, arrays) for each in value)
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    held = {name: _unpacked(each, arrays) for name, each in value["fields"].items()}
    if "class" not in value:
        return held
    module, name = value["class"]
    kind = getattr(sys.modules[module], name)
    if module.partition(".")[0] != _PACKAGE or not (isinstance(kind, type) and is_dataclass(kind)):
        raise TypeError(name)
    return kind(**held)
