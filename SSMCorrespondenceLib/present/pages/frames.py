"""The unit and the directions in which a model is reported, and the naming of places on it."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...io import formats
from ...model import Member, ShapeModel
from ...shapes import Array, Cells
from ..report.page import Frame
from ..report.subject_views import lie_alike
from ..report.words import figure, in_words

# Other formats, such as STL, do not say how the patient lay.
_WITH_PATIENT_FRAME = {*formats.VOLUMES, *formats.FREESURFER, *formats.GIFTI} - {*formats.GIPL}
_DIRECTIONS = ("right", "left"), ("anterior", "posterior"), ("inferior", "superior")
# A place is named after a direction if it lies this share of the way from the middle to the end.
_OFF_CENTRE = 0.4
_MOST_POSES = 200


def frame_of(model: ShapeModel) -> Frame:
    """It is a patient's if the inputs' formats state one, and the subjects lay alike in it."""
    members = model.members
    if not (members and len(model.cells.triangles) and all(map(states_frame, members))):
        return Frame(model.unit)
    sample = members[:: -(-len(members) // _MOST_POSES)]
    return Frame(model.unit, lie_alike(np.array([model.whole_pose(e).rotation for e in sample])))


def states_frame(member: Member) -> bool:
    """Whether its file's format says how the patient lay."""
    return any(formats.extension(Path(file)) in _WITH_PATIENT_FRAME for file in member.files)


def place_text(point: int, mean: Array, cells: Cells, frame: Frame) -> str:
    """A point's number, structure and position, and in a patient's frame the part that it is in.

    >>> place_text(1, np.array([[0, 9, 0], [1, 0, 5], [2, 5, 2.0]]), Cells(), Frame("mm", True))
    'point 1, in the anterior and superior part of the shape'
    >>> place_text(1, np.array([[0, 9, 0], [1, 2.5, 0]]), Cells(), Frame("px"))
    'point 1 of the shape, at x = 1.00, y = 2.50 px'
    """
    structure, own = "the shape", mean
    if len(cells.names) > 1:
        structure = cells.names[cells.structures[point]]
        own = mean[cells.by_structure(len(mean))[structure][0]]
    if not frame.is_patient:
        axes = zip("xyz" if mean[:, 2].any() else "xy", mean[point], strict=False)
        position = ", ".join(f"{axis} = {figure(value)}" for axis, value in axes)
        return f"point {point} of {structure}, at {position} {frame.unit}"
    shares = (2 * mean[point] - own.min(0) - own.max(0)) / np.maximum(np.ptp(own, axis=0), 1e-9)
    pairs = zip(_DIRECTIONS, shares, strict=True)
    words = [ends[int(share > 0)] for ends, share in pairs if abs(share) > _OFF_CENTRE]
    return f"point {point}, in the {in_words(words) or 'middle'} part of {structure}"
