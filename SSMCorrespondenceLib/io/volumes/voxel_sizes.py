"""The voxel size of TIFF and PNG pictures, which each program states in its own way, if at all."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from ...errors import InputError
from ...options import spacing_sides
from ...shapes.length_units import MILLIMETRES, PIXELS
from .. import formats
from ..files import damaged, report_reader_errors
from . import tuning
from .segments import as_text
from .volume import voxel_sides

PIXEL_SPELLINGS = "px|pixels?|voxels?"
_UNITS = {
    r"mm|millimet(er|re)s?": 1.0,
    r"[uµμ]m?|microns?|micromet(er|re)s?|\\u00b5m": 1e-3,
    r"nm|nanomet(er|re)s?": 1e-6,
    r"å|angstroms?|\\u00c5": 1e-7,
    r"cm|centimet(er|re)s?": 10.0,
    r"m|met(er|re)s?": 1e3,
    r"in|inch(es)?": 25.4,
    rf"|\?+|{PIXEL_SPELLINGS}|none|unknown|reference frame|m?s(ec)?": None,
}
_DESCRIPTION, _X_RESOLUTION, _Y_RESOLUTION, _RESOLUTION_UNIT = 270, 282, 283, 296
_INCH, _RESOLUTION_MM = 2, {2: 25.4, 3: 10.0}
# More channels than this are slices that a program has called channels, as tifffile does.
_MOST_CHANNELS = 4
_REMEDY = "Give the voxel size in mm with --spacing, as in --spacing 0.02,0.02,0.05."


class Calibration(NamedTuple):
    """What a picture says of its voxels.

    Attributes:
        sides: along x, y and z, as far as they are stated.
        measured: they are in mm, and were set as a calibration, not as a printing resolution.
        has_unit: they are in mm.
    """

    sides: tuple[float, ...] = ()
    measured: bool = False
    has_unit: bool = True


class VoxelSize(NamedTuple):
    """The `sides` of a voxel in `unit`, with `notes` and `warnings` on where they came from."""

    sides: tuple[float, ...]
    unit: str = MILLIMETRES
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def millimetres(unit: str, path: Path) -> float | None:
    """The length of a unit, or None if it is no length but a pixel.

    >>> millimetres("µm", Path()), millimetres("pixel", Path())
    (0.001, None)
    """
    for spellings, length in _UNITS.items():
        if re.fullmatch(spellings, unit.strip(), re.I):
            return length
    raise InputError(path, f'Its unit of length, "{unit}", is not known.', "Save it in mm.")


def tiff_calibration(path: Path, tags: Mapping[int, Any], pages: int) -> Calibration:
    """From the tags of the first of a file's `pages`. Refuses what is not one whole stack."""
    # Pillow decodes every description as Latin-1.
    description = as_text(str(tags.get(_DESCRIPTION, "")).encode("latin-1", "replace"))
    if re.search(r"<(\w+:)?OME\b", description):
        return _ome(path, description, pages)
    dots = [float(tags.get(tag) or 0) for tag in (_X_RESOLUTION, _Y_RESOLUTION)]
    pixel = tuple(1 / each if each > 0 else 1.0 for each in dots)
    if description.startswith(("ImageJ=", "SCIFIO=")):
        fields = dict(re.findall(r"(?m)^(\w+)=(.*)", description))
        counts = [int(fields.get(axis, 1)) for axis in ("channels", "slices", "frames")]
        _check_axes(path, *counts)
        if (planes := int(fields.get("images", 1))) > pages:
            raise damaged(path, f"it announces {planes} slices, and lists {pages}")
        if millimetres(unit := fields.get("unit", ""), path):
            # ImageJ leaves out a depth of 1, which is also what a stack without any has.
            depth = [abs(float(fields["spacing"]))] if "spacing" in fields else []
            sides = (*pixel, *(depth or [1.0] * (pixel == (1, 1))))
            units = (millimetres(fields.get(f"{axis}unit", unit), path) or 1 for axis in "xyz")
            return Calibration(tuple(a * b for a, b in zip(sides, units, strict=False)), True)
        if float(fields.get("spacing", 1)) != 1:
            return Calibration(pixel, has_unit=False)
    unit = tags.get(_RESOLUTION_UNIT, _INCH)
    sides = tuple(side * _RESOLUTION_MM.get(unit, 1) for side in pixel)
    if pixel == (1, 1) or np.allclose(sides, 1):
        return Calibration()
    is_default = unit == _INCH and round(dots[0]) in tuning.SCREEN_DPI
    return Calibration(sides, has_unit=unit in _RESOLUTION_MM and not is_default)


def _ome(path: Path, description: str, pages: int) -> Calibration:
    images = ElementTree.fromstring(description.strip("\0 \n")).findall(".//{*}Pixels")
    if not images:
        return Calibration()
    pixels = images[0]
    # The samples of a colour picture count as channels, but share a page.
    channels = len(pixels.findall("{*}Channel")) or 1
    slices, frames = (int(pixels.get(f"Size{axis}", 1)) for axis in "ZT")
    _check_axes(path, channels, slices, frames)
    if len(images) > 1 and pages > channels * slices * frames:
        raise _several_stacks(path)
    sides = []
    for axis in "XYZ":
        unit = millimetres(pixels.get(f"PhysicalSize{axis}Unit", "µm"), path)
        if not unit or not (side := float(pixels.get(f"PhysicalSize{axis}", 0))):
            break
        sides.append(side * unit)
    return Calibration(tuple(sides), True) if len(sides) > 1 else Calibration()


def _check_axes(path: Path, channels: int, slices: int, frames: int) -> None:
    if sorted([channels, slices, frames])[1] > 1 or 1 < channels <= _MOST_CHANNELS:
        raise _several_stacks(path)


def _several_stacks(path: Path) -> InputError:
    cause = "It holds several channels, times or stacks."
    return InputError(path, cause, "Save the one that you need as a stack of its own.")


def voxel_size(path: Path, stated: Calibration, dimensions: int, spacing: str) -> VoxelSize:
    """The length along each of 2 or 3 `dimensions`.

    A sidecar comes first, then the file's own calibration, the user's `spacing`, and a resolution.
    """
    given = spacing_sides(spacing)
    given *= 3 if len(given) == 1 else 1
    own = _sidecar(path) or stated.sides * stated.measured
    if len(own) >= dimensions:
        note = f"It states voxels of {voxel_sides(own[:dimensions])}, so --spacing was not used."
        return VoxelSize(own[:dimensions], notes=(note,) * bool(given))
    if len(given) >= dimensions:
        return VoxelSize(given[:dimensions])
    if dimensions == 2:
        if stated.sides and stated.has_unit:
            return VoxelSize(stated.sides[:2])
        # Without a unit, only the proportions of a pixel are known.
        x, y = stated.sides[:2] or (1, 1)
        return VoxelSize((1, y / x), PIXELS)
    if given:
        raise InputError(path, "It is a stack, but --spacing has only two sides.", _REMEDY)
    if pixel := own or stated.sides:
        known = f"pixels of {voxel_sides(pixel)}" if stated.has_unit else "a resolution"
        raise InputError(path, f"It states {known}, but not the spacing of its slices.", _REMEDY)
    doubt = "It states no voxel size, so it was read as cubes and measured in pixels."
    return VoxelSize((1, 1, 1), PIXELS, warnings=(f"{doubt} {_REMEDY}",))


def _sidecar(path: Path) -> tuple[float, ...]:
    """The PixelSize in a JSON file of the same name, as BIDS keeps it for microscopy."""
    whole = path.absolute()
    sidecar = whole.with_name(f"{whole.name if whole.is_dir() else formats.stem(whole)}.json")
    if not sidecar.is_file() or "PixelSize" not in sidecar.read_text("latin-1").replace("\0", ""):
        return ()
    with report_reader_errors(sidecar):
        fields = json.loads(sidecar.read_bytes())
        unit = millimetres(fields.get("PixelSizeUnits", "mm"), sidecar) or 1
        return tuple(float(side) * unit for side in fields.get("PixelSize", ()))
