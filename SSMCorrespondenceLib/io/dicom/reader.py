"""The chosen structures of a DICOM SEG or RTSTRUCT, as layers of labels."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import InputError
from ..files import damaged, report_nibabel_errors
from ..volumes.segments import Segment, by_name, choices, choose
from ..volumes.volume import Image
from .files import SEGMENTATION, STRUCTURE_SET, read_dataset, unreadable_dicom
from .sections import draw
from .segmentation import segmentation_stack, segments_of
from .structure_set import regions_of, structure_stack

_READERS = {
    SEGMENTATION: (segments_of, segmentation_stack),
    STRUCTURE_SET: (regions_of, structure_stack),
}
_UNDEFINED_LENGTH = 0xFFFFFFFF


def read_dicom(path: Path, wanted: Sequence[str], separate: bool) -> Image:
    """The `wanted` names or numbers, or else all, on a grid that is cropped to them."""
    dataset = read_dataset(path)
    with report_nibabel_errors(path):
        if (kind := str(dataset.get("Modality"))) not in _READERS:
            raise unreadable_dicom(path)
        _check_whole(path, dataset)
        list_structures, read_stack = _READERS[kind]
        known = by_name(_named_apart(list_structures(dataset)))
        if not known:
            cause = "It holds no segment or closed contour."
            raise InputError(path, cause, "Segment the structure, or leave this subject out.")
        remedy = choices(known)
        if kind == STRUCTURE_SET and len(known) > 1 and not wanted and not separate:
            # Their union would be the body's outline, with the couch.
            cause = f"It holds {len(known)} structures, and --label names none."
            raise InputError(path, cause, remedy)
        picked = [each for text in wanted for each in choose(path, text, known, remedy)]
        numbers = list(dict.fromkeys(each.value for each in (picked if wanted else known)))
        stack = read_stack(path, dataset, numbers) if numbers else None
        if not stack or not any(stack.sections):
            what = f"label {' or '.join(wanted)}" if wanted else "a label"
            raise InputError(path, f"No voxel has {what}.", remedy)
        # A label map may count 0 as a segment, which here is the background.
        spare = max(each.value for each in known) + 1
        voxels, to_physical, layers = draw(path, stack, [each or spare for each in numbers])
    layer_of = dict(zip(numbers, layers, strict=True))
    segments = tuple(
        each._replace(layer=layer_of.get(each.value, 0), value=each.value or spare)
        for each in known
    )
    return Image(voxels, to_physical, segments=segments, notes=stack.notes, warnings=stack.warnings)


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
