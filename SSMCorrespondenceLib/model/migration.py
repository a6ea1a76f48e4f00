"""Brings the record of a model from an earlier release up to date. Nothing in it is removed."""

from __future__ import annotations

from typing import Any

from ..io.storage.schema import entries, flag


def migrate_record(record: dict[str, Any]) -> dict[str, Any]:
    """Add a pose prior to a record of release 0.1.0.

    That release recorded only whether the subjects were scanned in the same orientation, and
    whether their shapes tell left from right.
    """
    if "pose_prior" in record or not {"topology", "outlines"} & record.keys():
        return record
    planar = False
    if "topology" in record:
        rule = entries({"habits": entries({"scanned_alike": flag, "handed": flag})})
        habits = rule(record, "record")["habits"]
        alike, handed = habits["scanned_alike"], habits["handed"]
    else:
        mirror_rule, planes = (record["outlines"][key] for key in ("customs", "planes"))
        alike, handed = mirror_rule.get("scanned_alike"), mirror_rule["toll"] is not None
        planar = planes["up"] is not None
    prior = {
        "shares": [0.9, 0.01, 0.01, 0.08] if alike else [0.0, 0.0, 0.0, 1.0],
        # The spread is wide, because such a model has the orientation of one of its subjects rather
        # than their average.
        "spread": 0.35,
        "mirrored_share": 0.5 * handed,
        "sharpness": 15.0,
        "floor": 0.0,
        "planar": planar,
    }
    return {**record, "pose_prior": prior}
