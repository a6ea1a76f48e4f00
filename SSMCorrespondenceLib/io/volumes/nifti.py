"""NIfTI-1 volumes, whose header may place them in two ways: by its qform, and by its sform.

ITK needs voxel axes at right angles, and takes the voxel size from a third field. It also fills a
truncated file up with zeros and holds a volume twice, so only its placement is used.
"""

import html
import math
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ..files import damaged
from . import tuning
from .itk_formats import on_grid, read_grid
from .segments import as_text
from .volume import Image, check_size, matrix_in_lps, voxel_sides
from .voxel_streams import open_voxels, read_values

HEADER_BYTES = 348
SCANNER_FRAME = 1
_NIFTI_2_HEADER_BYTES = 540
_FIELDS: Any = {
    "sizeof_hdr": ("i4", 0),
    "dim": ("8i2", 40),
    "datatype": ("i2", 70),
    "bitpix": ("i2", 72),
    "pixdim": ("8f4", 76),
    "vox_offset": ("f4", 108),
    "scl_slope": ("f4", 112),
    "scl_inter": ("f4", 116),
    "xyzt_units": ("u1", 123),
    "qform_code": ("i2", 252),
    "sform_code": ("i2", 254),
    "quatern": ("3f4", 256),
    "qoffset": ("3f4", 268),
    "srow": ("(3,4)f4", 280),
    "magic": ("S4", 344),
}
HEADER = np.dtype(_FIELDS).newbyteorder("<")
TYPES = {2: "u1", 4: "i2", 8: "i4", 16: "f4", 64: "f8"}
TYPES |= {256: "i1", 512: "u2", 768: "u4", 1024: "i8", 1280: "u8"}
_MILLIMETRES = {1: 1e3, 3: 1e-3}
# An entry in the label table of TotalSegmentator and Connectome Workbench.
_LABEL = re.compile(
    rb'<Label\b[^>]*\bKey="(-?\d+)"[^>]*>\s*(?:<!\[CDATA\[(.*?)\]\]>|([^<]*))\s*</Label>'
)


def read_header(path: Path) -> tuple[Any, bytes]:
    """The fields of `HEADER`, in the file's byte order, and the extensions that follow them."""
    with open_voxels(path) as stream:
        data = stream.read(HEADER_BYTES).ljust(HEADER_BYTES, b"\0")
        # The header starts with its own length, which is below 65,536.
        header = np.frombuffer(data, HEADER.newbyteorder("<" if any(data[:2]) else ">"))[0]
        if header["sizeof_hdr"] == _NIFTI_2_HEADER_BYTES:
            raise InputError(path, "It is a NIfTI-2 file.", "Save it as NIfTI-1 or NRRD.")
        if header["sizeof_hdr"] != HEADER_BYTES or not 0 <= header["vox_offset"] < 2**30:
            raise damaged(path)
        return header, stream.read(max(int(header["vox_offset"]) - HEADER_BYTES, 4))


def label_names(extensions: bytes) -> dict[int, str]:
    return {
        int(key): as_text(plain) or html.unescape(as_text(escaped).strip())
        for key, plain, escaped in _LABEL.findall(extensions)
    }


def read_nifti(path: Path) -> Image:
    header, extensions = read_header(path)
    dimensions, *sides = header["dim"].tolist()
    if not 2 <= dimensions <= len(sides):
        raise damaged(path)
    check_size(path, size := tuple(sides[:dimensions]))
    if not (code := TYPES.get(int(header["datatype"]))):
        raise damaged(path, "its voxels are not single real numbers")
    with open_voxels(path) as stream:
        stream.seek(HEADER_BYTES + len(extensions))
        voxels, _ = read_values(stream, header.dtype["dim"].base.str[0] + code, math.prod(size))
    scaling = [header["scl_slope"], header["scl_inter"]]
    slope, intercept = np.nan_to_num(scaling, posinf=0, neginf=0).tolist()
    if slope and (slope, intercept) != (1, 0):
        voxels = voxels.astype(np.result_type(voxels, np.float32), copy=False)
        voxels *= slope
        voxels += intercept
    return replace(_placed(path, header, on_grid(voxels, size)), names=label_names(extensions))


def _placed(path: Path, header: Any, voxels: Array) -> Image:
    """The (I, J, K, 1) voxels in their place, with remarks on any disagreement in the header.

    It is Slicer's place, unless that would distort the shape which the scanner's own form gives.
    """
    unit = _MILLIMETRES.get(header["xyzt_units"] % 8, 1.0)
    qform, sform = (
        matrix_in_lps(np.vstack([rows * unit, [0, 0, 0, 1]]))
        for rows in (_qform(header), header["srow"].astype(float))
    )
    has_qform = header["qform_code"] > 0
    has_sform = header["sform_code"] > 0 and np.isfinite(sform).all() and np.linalg.det(sform)
    try:
        as_slicer = Image(voxels, slicers := read_grid(path).to_physical)
    except RuntimeError:
        if not has_sform:
            raise
        return Image(voxels, sform)
    if not has_sform or header["dim"][0] == 2 or voxels.size == 1:
        return as_slicer
    # A single slice has no thickness to disagree on.
    used = np.flatnonzero(np.array(voxels.shape[:3]) > 1)
    own, stated = _sides(slicers)[used], _sides(sform)[used]
    sizes = f"voxels of {voxel_sides(stated)} in its sform and {voxel_sides(own)} in its pixdim"
    is_resized = not np.allclose(own, stated, rtol=tuning.FORM_TOLERANCE)
    # A qform cannot shear, so a converter stores the nearest that it can of a tilted gantry's grid.
    is_rounded = _close(qform[:, 3], sform[:, 3], own) and _close(own[:2], stated[:2], own)
    is_scanners = header["sform_code"] == SCANNER_FRAME or not has_qform or is_rounded
    is_distorted = not _is_similarity(slicers[:3, used], sform[:3, used])
    # Sides of exactly 1 are what a program leaves in a field that it does not fill.
    own_unset, stated_unset = (is_resized and np.allclose(e, unit) for e in (own, stated))
    if is_scanners and not stated_unset and (is_distorted or own_unset):
        why = sizes if is_resized else "a sheared grid, as from a tilted gantry"
        note = f"Its header has {why}. The sform was used, though Slicer shows it otherwise."
        return Image(voxels, sform, notes=(note,), distorted=slicers)
    uses_sform = _close(slicers, sform, own)
    choice = f"The {'sform' if uses_sform else 'qform'} was used, as in Slicer."
    doubts = []
    if is_resized:
        doubts.append(f"Its header has {sizes}. The pixdim was used, as in Slicer.")
    elif is_distorted:
        doubts.append(f"Its qform and sform give it different shapes. {choice}")
    if has_qform and len(used) == 3 and np.linalg.det(qform) * np.linalg.det(sform) < 0:
        sides = "Its qform and sform are mirror images, so its left and right are in doubt."
        doubts.append(sides if is_resized else f"{sides} {choice}")
    note = f"Its qform and sform put it in different places. {choice}"
    return replace(as_slicer, notes=(note,) * (not (doubts or uses_sform)), warnings=tuple(doubts))


def _qform(header: Any) -> Array:
    """(3, 4) from voxel indices to RAS, by method 2 of the NIfTI-1 standard."""
    b, c, d = vector = np.nan_to_num(header["quatern"].astype(float))
    a = np.sqrt(max(1 - vector @ vector, 0))
    cross = np.array([[0, -d, c], [d, 0, -b], [-c, b, 0]])
    rotation = np.eye(3) + 2 * a * cross + 2 * cross @ cross
    sides = np.abs(header["pixdim"][1:4]) * [1, 1, -1 if header["pixdim"][0] < 0 else 1]
    return np.column_stack([rotation * sides, header["qoffset"]])


def _sides(matrix: Array) -> Array:
    return np.linalg.norm(matrix[:3, :3], axis=0)


def _close(first: Array, second: Array, sides: Array) -> bool:
    return bool(np.abs(first - second).max() <= tuning.FORM_TOLERANCE * sides.max())


def _is_similarity(first: Array, second: Array) -> bool:
    """Whether two (3, D) sets of axes have the same proportions and angles."""
    stretches = np.linalg.svd(second @ np.linalg.pinv(first), compute_uv=False)[: first.shape[1]]
    return bool(stretches[0] <= (1 + tuning.FORM_TOLERANCE) * stretches[-1])
