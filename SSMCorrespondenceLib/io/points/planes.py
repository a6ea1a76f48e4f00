"""Planes from Slicer's markups files."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...errors import InputError
from ...shapes import Array
from ..files import damaged, read_text
from .markups import _json_markup


class Plane(NamedTuple):
    """A point (3,) on the plane in LPS mm, and the unit `normal` (3,) of Slicer's arrow."""

    origin: Array
    normal: Array


def read_planes(path: Path) -> list[Plane]:
    """Each plane of a .mrk.json; there may be none. A plane is taken to have no edges."""
    text = read_text(path)
    try:
        return [_plane(e, path) for e in json.loads(text)["markups"] if e["type"] == "Plane"]
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise damaged(path, "it does not hold Slicer markups") from error


def _plane(markup: dict[str, Any], path: Path) -> Plane:
    def in_lps(*positions: Any) -> Array:
        points = [{"position": list(each)} for each in positions]
        return _json_markup(markup | {"controlPoints": points}, path).listed.points

    listed = _json_markup(markup, path).listed
    points = listed.points[listed.placed]
    needed = 1 if markup.get("planeType") == "pointNormal" else 3
    # Slicer saves a centre and a normal even for a plane that was never placed.
    if "controlPoints" in markup and len(points) < needed:
        raise InputError(path, "Its plane has not been placed.", "Place it, and save it again.")
    if "center" in markup and "normal" in markup:
        origin, normal = in_lps(markup["center"], markup["normal"])
    elif needed == 1:
        origin, (normal,) = points[0], in_lps(np.reshape(markup["baseToNode"], (4, 4))[:3, 2])
    else:
        origin, normal = points[0], np.cross(points[1] - points[0], points[2] - points[0])
    if not (length := np.linalg.norm(normal)):
        raise InputError(path, "Its plane has no direction.", "Place it, and save it again.")
    return Plane(origin, normal / length)
