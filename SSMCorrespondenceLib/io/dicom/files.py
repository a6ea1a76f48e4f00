"""Which files are DICOM, and which of those hold structures. Many have no extension."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ...errors import InputError, require
from .. import formats
from ..files import first_bytes, report_reader_errors

SEGMENTATION, STRUCTURE_SET = "SEG", "RTSTRUCT"
_PREAMBLE_BYTES, _MODALITY = 128, 0x00080060
_CONVERT = "its series to one volume, with dcm2niix or by saving it from 3D Slicer as .nrrd."
IMAGE_ADVICE = (
    "It is not a DICOM segmentation (SEG or RTSTRUCT).",
    f"If it is a slice of a mask or a scan, convert {_CONVERT}",
)


def is_dicom(path: Path) -> bool:
    if ending := formats.extension(path):
        return ending in formats.DICOM
    try:
        return first_bytes(path, _PREAMBLE_BYTES + 4)[_PREAMBLE_BYTES:] == b"DICM"
    except OSError:
        return False


def holds_structures(path: Path) -> bool:
    """Whether a file is a DICOM SEG or RTSTRUCT, and not an image or a plan."""
    return is_dicom(path) and modality(path) in (SEGMENTATION, STRUCTURE_SET)


def read_dataset(path: Path) -> Any:
    """pydicom's data set. Planning systems may leave out the preamble."""
    pydicom = require("pydicom", "Reading DICOM files")
    with report_reader_errors(path):
        return pydicom.dcmread(path, force=True)


def modality(path: Path) -> str:
    """Such as "CT" or "RTSTRUCT", or "" if the file does not say. Only its start is read."""
    reader = require("pydicom.filereader", "Reading DICOM files")
    with suppress(InputError), report_reader_errors(path), path.open("rb") as stream:
        start = reader.read_partial(stream, lambda tag, *_: tag > _MODALITY, force=True)
        return str(start.get("Modality", ""))
    return ""


def dicom_scan_error(path: Path) -> InputError:
    return InputError(path, "Scans are not read from DICOM.", f"Convert {_CONVERT}")
