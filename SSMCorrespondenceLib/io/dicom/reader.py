"""The chosen structures of a DICOM SEG or RTSTRUCT, as layers of labels."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..files import damaged, report_reader_errors
from ..volumes.segments import Segment, Selection, by_name, choices
from ..volumes.volume import Image
from .files import IMAGE_ADVICE, SEGMENTATION, STRUCTURE_SET, read_dataset
from .sections import draw
from .segmentation import segmentation_stack, segments_of
from .structure_set import regions_of, structure_stack

_READERS = {
    SEGMENTATION: (segments_of, segmentation_stack),
    STRUCTURE_SET: (regions_of, structure_stack),
}
_UNDEFINED_LENGTH = 0xFFFFFFFF


def read_dicom(path: Path, wanted: Selection) -> Image:
    """The `wanted` structures, on a grid that is cropped to them."""
    dataset = read_dataset(path)
    with report_reader_errors(path):
        _check_whole(path, dataset)
        known, kind = by_name(_segments(path, dataset)), dataset.Modality
        _, read_stack = _READERS[kind]
        if not known:
            cause = "It holds no segment or closed contour."
            raise InputError(path, cause, "Segment the structure, or leave this subject out.")
        groups = wanted.groups(path, known, known)
        is_all = len(known) > 1 and (known in groups or not (wanted.labels or wanted.separate))
        if kind == STRUCTURE_SET and is_all:
            # Their union would be the body's outline, with the couch.
            cause = f"It holds {len(known)} structures, and --label names none."
            raise InputError(path, cause, choices(known))
        numbers = list(dict.fromkeys(each.value for group in groups for each in group))
        if not any((stack := read_stack(path, dataset, numbers)).sections):
            cause = f"No voxel has label {' or '.join(wanted.labels or map(str, numbers))}."
            raise InputError(path, cause, choices(known))
        # A label map may count 0 as a segment, which here is the background.
        spare = max(each.value for each in known) + 1
        voxels, to_physical, layers = draw(path, stack, [each or spare for each in numbers])
    layer_of = dict(zip(numbers, layers, strict=True))
    segments = tuple(
        each._replace(layer=layer_of.get(each.value, 0), value=each.value or spare)
        for each in known
    )
    return Image(voxels, to_physical, segments=segments, notes=stack.notes, warnings=stack.warnings)


def segment_names(path: Path) -> list[str]:
    """The names of a file's structures, none of which is drawn."""
    dataset = read_dataset(path)
    with report_reader_errors(path):
        return [each.name for each in _segments(path, dataset)]


def _segments(path: Path, dataset: Any) -> list[Segment]:
    if dataset.Modality not in _READERS:
        raise InputError(path, *IMAGE_ADVICE)
    list_structures, _ = _READERS[dataset.Modality]
    return _named_apart(list_structures(dataset))


def _check_whole(path: Path, dataset: Any) -> None:
    """pydicom keeps as much as there is of an element that the file's end cuts short."""
    last = dataset.get_item(max(dataset.keys()))
    if getattr(last, "length", 0) not in (0, _UNDEFINED_LENGTH) and len(last.value) < last.length:
        raise damaged(path)


def _named_apart(segments: Sequence[Segment]) -> list[Segment]:
    """Give those that share a name, as the two kidneys may, an alias of their own or a number."""
    uses = Counter(text.casefold() for e in segments for text in {e.name, *e.aliases})
    names = Counter(each.name.casefold() for each in segments)
    renamed = []
    for each in segments:
        if not each.name or names[each.name.casefold()] > 1:
            own = (alias for alias in each.aliases if uses[alias.casefold()] == 1)
            name = next(own, f"{each.name or 'segment'} {each.value}")
            each = each._replace(name=name, aliases=(each.name, *each.aliases))
        renamed.append(each)
    return renamed
