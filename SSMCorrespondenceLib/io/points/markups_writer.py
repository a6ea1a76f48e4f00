"""Labelled points as a Slicer markups file."""

import json
from collections.abc import Sequence
from pathlib import Path

from .markups import Landmarks

# Slicer knows a markups file by this address, and does not fetch it.
_SCHEMA = (
    "https://raw.githubusercontent.com/slicer/slicer/master/Modules/Loadable/Markups/Resources/"
    "Schema/markups-schema-v1.0.3.json#"
)


def write_markups(
    path: Path, landmarks: Landmarks, *, show_labels: bool = True, descriptions: Sequence[str] = ()
) -> None:
    """Write a `.mrk.json` in LPS mm, making its folder if need be."""
    texts = descriptions or [""] * len(landmarks.labels)
    places = zip(landmarks.labels, texts, landmarks.points.round(9).tolist(), strict=True)
    # SlicerMorph's GPA needs every point's description and status, though Slicer has defaults.
    points = [
        {
            "id": str(number),
            "label": label,
            "description": text,
            "position": position,
            "positionStatus": "defined",
        }
        for number, (label, text, position) in enumerate(places, 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm"}
    content = {"controlPoints": points, "display": {"pointLabelsVisibility": show_labels}}
    # Without indents, JSON is written ten times as fast.
    text = json.dumps({"@schema": _SCHEMA, "markups": [markup | content]})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
