"""A model that can be shared: its subjects' shapes, and nothing else that tells who they are."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..shapes.member import Member
from .shape_model import ShapeModel

# The keys of the record whose text cannot identify a subject. Any other key that holds text is
# dropped.
_ANONYMOUS_KEYS = (
    *("options", "versions", "unit", "domain", "labels", "landmark_labels", "side"),
    *("topology", "outlines", "appearance"),
)
_WARNING = "It had a warning when the model was built."


def anonymise(model: ShapeModel) -> ShapeModel:
    """The same model, without its members' names, covariates, files or positions.

    `fit`, `complete` and `segment` work as before. For that, each member keeps its shape, size,
    orientation and side.
    """
    centre = model.mean.mean(0)
    # The members are sorted by a hash of their original points. Those are not shared, so the order
    # cannot be traced back.
    shuffled = sorted(model.members, key=lambda e: hashlib.sha256(e.points.tobytes()).digest())
    members = tuple(
        Member(
            f"member_{number:0{len(str(len(shuffled)))}}",
            each.points - each.points.mean(0) + centre,
            each.mirrored,
            measures=each.measures,
            warnings=(_WARNING,) * bool(each.warnings),
        )
        for number, each in enumerate(shuffled, 1)
    )
    names = {*model.names, *(each["subject"] for each in model.record.get("skipped", ()))}
    record: Any = {
        key: value
        for key, value in model.record.items()
        if key in _ANONYMOUS_KEYS or not _may_name(value, names)
    }
    if "uncounted" in record:
        left_out = [model.members[at] for at in record["uncounted"]]
        record["uncounted"] = sorted(map(shuffled.index, left_out))
    if record.get("options", {}).get("master"):
        record["options"] = {**record["options"], "master": ""}
    if "appearance" in record:
        record["appearance"] = {**record["appearance"], "scans": {}}
    # The node history lists the subjects in their original order, so it is dropped.
    attachments = {name: each for name, each in model.attachments.items() if name != "node_history"}
    if region := model.region:
        wholes = dict(zip(model.members, region.whole_points, strict=True))
        moved = [wholes[each] - each.points.mean(0) + centre for each in shuffled]
        region = replace(region, whole_points=np.array(moved))
    return replace(model, members=members, record=record, attachments=attachments, region=region)


def _may_name(value: object, names: set[str]) -> bool:
    """Whether a value of the record holds any text, or is keyed by a subject's name."""
    if isinstance(value, Mapping):
        return not names.isdisjoint(value) or _may_name(list(value.values()), names)
    if isinstance(value, list | tuple):
        return any(_may_name(each, names) for each in value)
    return isinstance(value, str)
