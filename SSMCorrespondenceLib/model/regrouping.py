"""The same members, aligned on other points."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..shapes import Array
from .grouping import Grouping
from .shape_model import ShapeModel

NEEDS_STRUCTURES = "Build with --separate, or from a table with a file for each structure."
WELDED = "The model's structures share their boundaries, so none can move by itself."
KEEP_APART = "Build the model again with --align-each, which keeps them apart."


def regrouped(model: ShapeModel, each: bool, anchors: Array | None = None) -> ShapeModel:
    """The model with `each` structure aligned by itself or not, and on these (N,) `anchors`.

    A structure that is aligned by itself and holds no anchors is aligned on all its points.
    """
    names, count = model.cells.names, len(model.mean)
    if each and len(names) < 2:
        raise InputError("align_each", "The model has only one structure.", NEEDS_STRUCTURES)
    if each and model.cells.welded:
        raise InputError("align_each", WELDED, KEEP_APART)
    groups = model.cells.structures if each else np.zeros(count, int)
    anchors = np.ones(count, bool) if anchors is None else anchors
    grouping = Grouping(groups, anchors | ~np.isin(groups, groups[anchors]))
    is_plain = not each and bool(grouping.anchors.all())
    for group in () if is_plain else grouping.loose_groups(model.mean):
        cause = "Its points are too few to align on, or lie on one line."
        remedy = "Mark a larger region, or build the model with more --points."
        raise InputError(names[group] if each else "The region", cause, remedy)
    return ShapeModel.from_members(
        model.members,
        model.cells,
        model.alignment,
        record=model.record,
        attachments=model.attachments,
        grouping=None if is_plain else grouping,
        region=model.region,
    )
