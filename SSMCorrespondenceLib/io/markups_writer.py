"""Labelled points as a Slicer markups file."""

import json
from pathlib import Path

from .exchange.landmarks import _SCHEMA
from .markups import Landmarks


def write_markups(path: Path, landmarks: Landmarks) -> None:
    """Write a `.mrk.json` in LPS mm, making its folder if need be."""
    places = zip(landmarks.labels, landmarks.points.round(9).tolist(), strict=True)
    points = [
        {"id": str(number), "label": label, "description": "", "position": position}
        for number, (label, position) in enumerate(places, 1)
    ]
    markup = {"type": "Fiducial", "coordinateSystem": "LPS", "coordinateUnits": "mm"}
    text = json.dumps({"@schema": _SCHEMA, "markups": [markup | {"controlPoints": points}]})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
