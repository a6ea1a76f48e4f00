"""Versioned files of JSON and arrays. The same content always gives the same bytes."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..shapes import Array
from .atomic import atomic_file

_MANIFEST = "manifest.json"


def write_archive(
    path: Path,
    kind: str,
    version: int,
    manifest: Mapping[str, Any],
    arrays: Mapping[str, Array],
    *,
    overwrite: bool = False,
) -> None:
    text = json.dumps({"kind": kind, "version": version, **manifest}, indent=1)
    with atomic_file(path, overwrite=overwrite) as stream, zipfile.ZipFile(stream, "w") as archive:
        # A bare ZipInfo carries a fixed date instead of the time of writing.
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text)
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def read_archive(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """The manifest and the arrays of a file of this `kind`, up to this `version`."""
    if not path.is_file():
        raise InputError(path, "There is no such file.", f"Give the path of a saved {kind}.")
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(_MANIFEST))
            found_kind, found_version = manifest["kind"], int(manifest["version"])
            arrays = {
                name.removesuffix(".npy"): np.load(archive.open(name), allow_pickle=False)
                for name in archive.namelist()
                if name.endswith(".npy")
            }
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError) as error:
        cause = f"It is not a {kind}, or it is damaged."
        raise InputError(path, cause, "Check the path, or restore it from a copy.") from error
    if found_kind != kind:
        raise InputError(path, f"It holds a {found_kind}.", f"Give the path of a {kind}.")
    if found_version > version:
        cause = f"It has format version {found_version}, and this release reads up to {version}."
        raise InputError(path, cause, "Update SSMCorrespondence.")
    return manifest, arrays
