"""Label volumes as compressed NIfTI-1, on exactly the grid of their scan.

The header is written directly, because ITK would straighten the axes of a tilted gantry.
"""

import gzip
from pathlib import Path

import numpy as np

from ...errors import InputError
from .. import formats
from .itk_formats import read_grid
from .nifti import HEADER, HEADER_BYTES, SCANNER_FRAME, TYPES, read_header
from .volume import Volume, matrix_in_lps

_MILLIMETRES = 2
_LONGEST_SIDE = 2**15 - 1
_PLACEMENT = ("pixdim", "xyzt_units", "qform_code", "sform_code", "quatern", "qoffset", "srow")


def write_labels(path: Path, labels: Volume, scan: Path) -> None:
    """Write unsigned labels with the axes of the file `scan`, making the folder if need be."""
    voxels, matrix = labels.voxels, labels.to_physical
    if max(voxels.shape) > _LONGEST_SIDE:
        raise InputError(scan, f"NIfTI allows {_LONGEST_SIDE:,} voxels a side.", "Crop it.")
    scans_header = read_header(scan)[0] if formats.extension(scan) in formats.NIFTI else None
    size = _stored_size(scan, scans_header) or voxels.shape[: 2 + (voxels.shape[2] > 1)]
    if 1 in size[:2] and size[2:3] > (1,):
        # On reading, the axes of a coronal or sagittal slice were reordered to put its single layer
        # last. This restores them.
        axes = np.roll(range(3), size.index(1) - 2)
        voxels, matrix = voxels.transpose(axes), matrix[:, [*axes, 3]]
    fields = {
        "sizeof_hdr": HEADER_BYTES,
        "dim": [2 if len(size) == 2 else 3, *voxels.shape, 1, 1, 1, 1],
        "datatype": next(code for code, kind in TYPES.items() if kind == voxels.dtype.str[1:]),
        "bitpix": 8 * voxels.itemsize,
        "pixdim": [1, *np.linalg.norm(matrix[:3, :3], axis=0), 0, 0, 0, 0],
        "vox_offset": HEADER_BYTES + 4,
        "scl_slope": 1,
        "xyzt_units": _MILLIMETRES,
        "sform_code": SCANNER_FRAME,
        # The change between RAS and LPS is its own inverse.
        "srow": matrix_in_lps(matrix)[:3],
        "magic": b"n+1",
    }
    if scans_header is not None:
        # Whichever form a viewer prefers, it then puts the labels where it puts the scan.
        fields |= {name: scans_header[name] for name in _PLACEMENT}
    header = np.zeros((), HEADER)
    for name, value in fields.items():
        header[name] = value
    path.parent.mkdir(parents=True, exist_ok=True)
    with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) as stream:
        stream.write(header.data.tobytes() + bytes(4))
        stream.write(np.ascontiguousarray(voxels.T, voxels.dtype.newbyteorder("<")).data)


def _stored_size(scan: Path, nifti_header: np.void | None) -> tuple[int, ...]:
    """The sides of the grid in a file's header, or nothing if ITK does not read it."""
    if nifti_header is not None:
        dimensions, *sides = nifti_header["dim"].tolist()
        return tuple(sides[:dimensions])
    is_itks = formats.extension(scan) in formats.NRRD + formats.METAIMAGE + formats.GIPL
    return read_grid(scan).size if is_itks else ()
