"""Which files are DICOM, and which of those hold structures. Many have no extension."""

from pathlib import Path
from typing import Any

from ...errors import InputError, require
from .. import formats
from ..files import damaged, first_bytes, report_nibabel_errors

SEGMENTATION, STRUCTURE_SET = "SEG", "RTSTRUCT"
_PREAMBLE_BYTES = 128
_SERIES_REMEDY = (
    "Convert its series to one volume, with dcm2niix or by saving it from 3D Slicer as .nrrd."
)


def is_dicom(path: Path) -> bool:
    if ending := formats.extension(path):
        return ending in formats.DICOM
    try:
        return first_bytes(path, _PREAMBLE_BYTES + 4)[_PREAMBLE_BYTES:] == b"DICM"
    except OSError:
        return False


def read_dataset(path: Path, **how: Any) -> Any:
    """pydicom's data set. Planning systems may leave out the preamble."""
    pydicom = require("pydicom", "Reading DICOM files")
    with report_nibabel_errors(path):
        return pydicom.dcmread(path, force=True, **how)


def modality(path: Path) -> str:
    """Such as "CT" or "RTSTRUCT", or "" if the file does not say."""
    with report_nibabel_errors(path):
        start = read_dataset(path, stop_before_pixels=True, specific_tags=["Modality"])
        return str(start.get("Modality", ""))


def unreadable_dicom(path: Path, as_scan: bool = False) -> InputError:
    """The error for a DICOM file that holds no structures, or that was given as a scan."""
    if not (kind := modality(path)):
        return damaged(path, "it is not a DICOM SEG or RTSTRUCT")
    if as_scan:
        cause = f"It is a DICOM file ({kind}), and scans are not read from DICOM."
        return InputError(path, cause, _SERIES_REMEDY)
    cause = f"It is a DICOM file ({kind}), but not a segmentation (SEG or RTSTRUCT)."
    return InputError(path, cause, f"Give the segmentation instead. {_SERIES_REMEDY}")
