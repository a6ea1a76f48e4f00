"""Corresponding points as landmarks, for SlicerMorph and for the programs that read TPS."""

import json
from collections.abc import Sequence
from pathlib import Path

from .exported import Exported

# Slicer knows a markups file by this address, and does not fetch it.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.3.json#"
)


def write_slicermorph(folder: Path, subjects: Sequence[Exported]) -> None:
    """A `.mrk.json` for each subject. SlicerMorph's GPA needs every point's description."""
    for each in subjects:
        points = [
            {"id": str(number), "label": str(number), "description": "", "position": position}
            for number, position in enumerate(each.same_side.round(9).tolist(), 1)
        ]
        markup = {
            "type": "Fiducial",
            "coordinateSystem": "LPS",
            "coordinateUnits": "mm",
            "controlPoints": points,
            "display": {"pointLabelsVisibility": False},
        }
        # Without indents, JSON is written ten times as fast.
        text = json.dumps({"@schema": _SCHEMA, "markups": [markup]})
        (folder / f"{each.name}.mrk.json").write_text(text, encoding="utf-8")


def write_tps(path: Path, subjects: Sequence[Exported]) -> None:
    """One record for each subject, of x y for plane data and otherwise of x y z."""
    flat = not any(each.local[:, 2].any() for each in subjects)
    keyword, row = ("LM", "%.9g %.9g\n") if flat else ("LM3", "%.9g %.9g %.9g\n")
    with path.open("w", encoding="utf-8", errors="replace", newline="\r\n") as stream:
        for each in subjects:
            points = each.same_side[:, : 3 - flat] + 0.0
            stream.write(f"{keyword}={len(points)}\n")
            stream.write(row * len(points) % tuple(points.ravel().tolist()))
            stream.write(f"ID={each.name}\nSCALE=1\n")
