"""Brings the record of a model from an earlier release up to date. Nothing in it is removed."""

from __future__ import annotations

from typing import Any

from ..io.storage.schema import entries, flag


def migrate_record(record: dict[str, Any]) -> dict[str, Any]:
    """Release 0.1.0 kept yes or no for how subjects lay, in place of a pose prior."""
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
        # Wide, since such a model lies as one of its subjects did, not as the usual one.
        "spread": 0.35,
        "mirrored_share": 0.5 * handed,
        "sharpness": 15.0,
        "floor": 0.0,
        "planar": planar,
    }
    return {**record, "pose_prior": prior}
