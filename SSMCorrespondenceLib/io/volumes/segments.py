"""The named structures in a file, and which of them a user means."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from ...errors import InputError
from ..files import damaged
from ..names import listing, natural_order


class Segment(NamedTuple):
    """One value in one layer. A `value` of 0 stands for whatever the layer holds.

    `aliases` are its other names, such as the coded term of a DICOM segment.
    """

    layer: int
    value: int
    name: str = ""
    aliases: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f'"{self.name}" ({self.value})' if self.name else str(self.value)


def as_text(stored: str | bytes) -> str:
    """Text from a header, which is in UTF-8 unless an older program wrote it."""
    data = stored.encode(errors="surrogateescape") if isinstance(stored, str) else stored
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def slicer_segments(path: Path, header: Mapping[str, str]) -> list[Segment]:
    """Those that the header of a .seg.nrrd file lists."""
    segments = []
    for number in takewhile(lambda number: f"Segment{number}_ID" in header, count()):
        prefix = f"Segment{number}_"
        try:
            # Without these fields, each segment has a layer to itself.
            layer = int(header.get(prefix + "Layer", number))
            value = int(header.get(prefix + "LabelValue", 0))
            name = header.get(prefix + "Name") or header[prefix + "ID"]
            segments.append(Segment(layer, value, name))
        except ValueError as error:
            raise damaged(path, f"segment {number} has no valid layer and value") from error
    return segments


def by_name(segments: Sequence[Segment]) -> list[Segment]:
    """In order of name, since their stored order differs between subjects."""
    return sorted(segments, key=lambda segment: natural_order(segment.name))


class Selection(NamedTuple):
    """The `labels` that are wanted of a file, as names or values; without any, all are.

    `names` has the values of labels that are named outside the file, and none for a label that is
    the name of the file itself. The file's own names come first.
    """

    labels: Sequence[str] = ()
    separate: bool = True
    names: Mapping[str, tuple[int, ...]] = MappingProxyType({})

    def groups(
        self, path: Path, known: Sequence[Segment], present: Sequence[Segment]
    ) -> list[list[Segment]]:
        """Those of the `present` segments that each label selects.

        Unless labels are `separate`, some may be absent, as the tumour is from a healthy kidney.
        """
        groups = {}
        for text in dict.fromkeys(self.labels):
            if (matches := _matches(path, text, known)) is None:
                if text not in self.names:
                    raise InputError(path, f'It has no segment named "{text}".', choices(present))
                values = self.names[text]
                if not values and any(self.names.get(each) != () for each in self.labels):
                    continue
                matches = [each for each in known if each.value in values or not values]
            groups[text] = [each for each in matches if each in present]
        absent = [text for text, group in groups.items() if not group]
        if absent and (self.separate or len(absent) == len(groups)):
            raise InputError(path, f"No voxel has label {' or '.join(absent)}.", choices(present))
        return list(groups.values()) if self.labels else [[each] for each in present]


def _matches(path: Path, text: str, known: Sequence[Segment]) -> list[Segment] | None:
    """The segments with this name or value; None for a name that none has."""
    readings: tuple[Callable[[str], str], ...] = (str, _folded, _words)
    for reading in readings if _words(text) else readings[:1]:
        if named := [e for e in known if e.name and reading(e.name) == reading(text)]:
            if len({_folded(each.name) for each in named}) == 1:
                return named
            raise _ambiguous(path, f'"{text}" could be any of {listing(named)}.')
    if re.fullmatch(r"\s*-?\d+(\.0*)?\s*", text):
        if len(matches := [each for each in known if each.value == float(text)]) > 1:
            cause = f"Label {text} is used in several layers, by {listing(matches)}."
            raise _ambiguous(path, cause)
        return matches
    matches = [each for each in known if _words(text) in filter(None, map(_words, each.aliases))]
    if len(matches) > 1:
        raise _ambiguous(path, f'"{text}" could be any of {listing(matches)}.')
    return matches or None


def choices(segments: Sequence[Segment]) -> str:
    """The remedy for a label that a file lacks."""
    return f"Choose from those that it holds: {listing(segments, 40)}."


def _ambiguous(path: Path, cause: str) -> InputError:
    return InputError(path, cause, "Give the segment's name instead, in full.")


def _folded(name: str) -> str:
    # macOS may hand over an accent as a character of its own.
    return unicodedata.normalize("NFC", name).strip().casefold()


def _words(name: str) -> str:
    """The name with any run of spaces, hyphens and underscores as one space.

    >>> _words("Kidney_Left") == _words("kidney - left")
    True
    """
    return re.sub(r"(?<=\w)[\s_-]+", " ", _folded(name)).strip()
