"""Cells, groupings and regions, as a model's or a classifier's file holds them.

The `store_` functions add to a file's manifest and arrays. The `read_` functions check what they
take, and raise `SchemaError`.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ..io.storage.schema import Arrays, ensure, entries, flag, list_of, mapping, text
from ..shapes import Array, Cells
from .grouping import Grouping
from .region import Region

_WHOLE = "region/whole_"


def store_cells(
    manifest: dict[str, Any], arrays: dict[str, Array], cells: Cells, prefix: str = ""
) -> None:
    arrays |= {prefix + "triangles": cells.triangles, prefix + "lines": cells.lines}
    if cells.names:
        manifest["structures"], arrays[prefix + "structures"] = cells.names, cells.structures
    if len(cells.sides):
        # Counted from 1, with 0 for the outside, as the `structure` array of meshes is.
        arrays[prefix + "sides"] = cells.sides + 1


def read_cells(manifest: Mapping[str, Any], arrays: Arrays) -> Cells:
    cells = arrays.cells()
    if "structures" not in manifest:
        return cells
    names = list_of(text)(manifest["structures"], "structures")
    ensure(all(names) and len(set(names)) == len(names), "its structures lack distinct names")
    structures = arrays.indices("structures", "N", below=len(names))
    ensure(len(np.unique(structures)) == len(names), "one of its structures has no points")
    if "sides" in arrays:
        sides = arrays.indices("sides", len(cells.triangles), 2, below=len(names) + 1) - 1
        sound = (sides[:, 0] >= 0) & (sides[:, 0] != sides[:, 1])
        ensure(sound.all(), "some of its triangles bound no structure")
        cells = replace(cells, sides=sides)
    return cells.with_structures(structures, names)


def store_grouping(arrays: dict[str, Array], grouping: Grouping | None) -> None:
    if grouping:
        arrays |= {"groups": grouping.groups, "anchors": grouping.anchors.astype(np.uint8)}


def read_grouping(arrays: Arrays, mean: Array) -> Grouping | None:
    if "groups" not in arrays and "anchors" not in arrays:
        return None
    groups = arrays.indices("groups", "N", below=len(mean))
    grouping = Grouping(groups, arrays.indices("anchors", "N", below=2))
    ensure(not grouping.loose_groups(mean), "its anchors do not fix the alignment")
    return grouping


def store_region(manifest: dict[str, Any], arrays: dict[str, Array], region: Region | None) -> None:
    if region:
        manifest["region"] = {"projected": region.projected}
        arrays |= {"region/corners": region.corners, "region/weights": region.weights}
        arrays[_WHOLE + "points"] = region.whole_points
        store_cells(manifest["region"], arrays, region.whole_cells, _WHOLE)


def read_region(manifest: Mapping[str, Any], arrays: Arrays) -> Region | None:
    if "region" not in manifest and "region/corners" not in arrays:
        return None
    own = entries({"region": mapping})(manifest, "")["region"]
    ensure(arrays.sizes["S"], "it has a region, but no subjects")
    whole = arrays.under(_WHOLE, S=arrays.sizes["S"])
    points = whole.shapes("points", "S")
    corners = arrays.indices("region/corners", "N", 3, below=whole.sizes["N"])
    weights = arrays.numbers("region/weights", "N", 3, low=-1, high=2)
    ensure(np.allclose(weights.sum(1), 1, atol=0.01), "its region lies off the whole shape")
    projected = entries({"projected": flag})(own, "region")["projected"]
    return Region(corners, weights, projected, read_cells(own, whole), points)
