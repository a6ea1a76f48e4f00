"""Versioned files of JSON and arrays. The same content always gives the same bytes."""

import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.lib import format as npy

from ...errors import InputError
from ...shapes import Array
from .atomic import atomic_file

_MANIFEST = "manifest.json"
_RESTORE = "Check the path, or restore it from a copy."
# Entries are written uncompressed, so however large a real file is, it declares no more than its
# own size. These leave room for one that was unpacked and zipped again.
_MOST_EXPANSION, _SPARE_BYTES = 4, 64_000_000
# What zipfile, json and numpy raise on bytes that are not what they should be.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, OverflowError),
    *(KeyError, TypeError, ValueError, SyntaxError, TokenError),
)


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
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                _check_entries(path, archive.infolist())
                with archive.open(_MANIFEST) as entry:
                    manifest = json.loads(entry.read(archive.getinfo(_MANIFEST).file_size))
                _check_kind(path, manifest, kind, version)
                return manifest, _read_arrays(archive)
        except InputError:
            raise
        except _DAMAGE as error:
            cause = f"It is not a {kind}, or it is damaged."
            raise InputError(path, cause, _RESTORE) from error


def _check_entries(path: Path, entries: list[zipfile.ZipInfo]) -> None:
    declared, size = sum(each.file_size for each in entries), path.stat().st_size
    if declared > _MOST_EXPANSION * size + _SPARE_BYTES:
        cause = (
            f"It is damaged: it declares {declared / 1e6:,.0f} MB of contents, "
            f"but is a file of {size / 1e6:,.1f} MB."
        )
        raise InputError(path, cause, _RESTORE)
    # Only with these methods does zipfile stop unpacking at the size that is asked for.
    if {each.compress_type for each in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
        raise NotImplementedError


def _check_kind(path: Path, manifest: Mapping[str, Any], kind: str, version: int) -> None:
    found_kind, found_version = manifest["kind"], manifest["version"]
    if not isinstance(found_kind, str) or not isinstance(found_version, int) or found_version < 1:
        raise ValueError
    if found_kind != kind:
        raise InputError(path, f"It holds a {found_kind}.", f"Give the path of a {kind}.")
    if found_version > version:
        cause = f"It has format version {found_version}, and this release reads up to {version}."
        raise InputError(path, cause, "Update SSMCorrespondence.")


def _read_arrays(archive: zipfile.ZipFile) -> dict[str, Array]:
    arrays = {}
    for info in archive.infolist():
        # Opening checks the name too, so that no array goes missing with a damaged ending.
        with archive.open(info) as entry:
            if not info.filename.endswith(".npy"):
                continue
            first = npy.read_magic(entry) == (1, 0)
            read_header = npy.read_array_header_1_0 if first else npy.read_array_header_2_0
            shape, _, dtype = read_header(entry)
            # numpy sets memory aside for whatever the header declares.
            size = math.prod(shape) * dtype.itemsize
            if not dtype.itemsize or size != info.file_size - entry.tell():
                raise ValueError
            entry.seek(0)
            array = npy.read_array(entry, allow_pickle=False)
        native = array.astype(array.dtype.newbyteorder("="), copy=False)
        arrays[info.filename.removesuffix(".npy")] = native
    return arrays
