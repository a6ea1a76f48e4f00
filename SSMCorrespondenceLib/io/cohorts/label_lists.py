"""A subject's labels one by one, for an application that offers them or has them edited."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...errors import InputError
from ...shapes import Mask, Subject
from .. import formats
from ..dicom.files import is_dicom
from ..dicom.reader import segment_names
from ..names import natural_order
from ..volumes.labels import read_masks
from ..volumes.pictures import is_picture
from ..volumes.reader import read_image
from ..volumes.segments import slicer_segments
from .file_names import is_scan, title
from .label_names import FREESURFER_LABELS, label_names
from .structures import read_structures
from .trees import files_within, is_solid


def holds_labels(path: Path) -> bool:
    """Whether a subject's file is read as voxels, and not as a mesh or an outline."""
    return formats.extension(path) in formats.VOLUMES or is_picture(path) or is_dicom(path)


def offered_labels(subject: Subject, spacing: str = "") -> list[str]:
    """What `--label` could be: the titles of the files in its folder, or its file's own labels."""
    found: list[str] = []
    for path in subject.files:
        if path.is_dir() and not is_solid(path):
            shapes = [each for each in files_within(path) if is_solid(each) and not is_scan(each)]
            found += map(title, shapes)
            found += (
                name for e in shapes if e.name == FREESURFER_LABELS for name in label_names(e)
            )
        elif holds_labels(path):
            found += _labels_within(path, spacing)
    return sorted(set(found), key=natural_order)


def masks_by_label(
    subject: Subject, labels: Sequence[str] = (), spacing: str = ""
) -> dict[str, Mask | None]:
    """The voxels of each of the `labels`, or of each label that there is. An absent one has None.

    Saved as segments with these names, they give the same structures as the subject's own files.
    """
    if not labels and len(subject.files) == 1:
        return {each.label: each for each in _masks(subject, (), True, spacing)}
    together, *others = _masks(subject, labels, False, spacing)
    if others:
        cause = "Its structures are told apart only by their files."
        raise InputError(subject.name, cause, "Correct the file itself, or leave it out.")
    found: dict[str, Mask | None] = dict.fromkeys(labels)
    for label in labels:
        for path in subject.files:
            with suppress(InputError):
                (mask,) = _masks(replace(subject, files=(path,)), [label], False, spacing)
                # A label that gives more than all do together only names the file of the others.
                found[label] = mask if mask.voxels.sum() <= together.voxels.sum() else None
                break
    return found


def _masks(subject: Subject, labels: Sequence[str], separate: bool, spacing: str) -> list[Mask]:
    return [e for e in read_structures(subject, labels, separate, spacing) if isinstance(e, Mask)]


def _labels_within(path: Path, spacing: str) -> list[str]:
    """Their names if they have any, and otherwise their values."""
    if is_dicom(path):
        return segment_names(path)
    image = read_image(path, spacing)
    names = [each.name for each in slicer_segments(path, image.header)] or [*image.names.values()]
    names = names or [*label_names(path)]
    return names or [each.label for each in read_masks(path, (), True, spacing=spacing)]
