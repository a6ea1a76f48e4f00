"""The voxels inside a shape."""

from __future__ import annotations

import re

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...geometry.connectivity import encloses_volume
from ...io.volumes import Volume
from ...model import ShapeModel
from ...shapes import Array, Cells


def closed_structures(model: ShapeModel, flat: bool) -> list[tuple[int, str, Cells]]:
    """The label value, name and cells of each structure that has an inside in a scan.

    A structure keeps the value that it had in the training labels, if those were numbers.
    """
    cells, known = model.cells, model.cells.names
    if not known:
        edges, count = model.cells.edges, len(model.mean)
        links = sparse.coo_array((np.ones(len(edges)), tuple(edges.T)), (count, count))
        pieces, piece = connected_components(links, directed=False)
        sizes = model.record.get("topology", {}).get("pieces", ())
        sizes = sizes if sum(sizes) == pieces else [1] * pieces
        cells = cells.with_structures(np.repeat(np.arange(len(sizes)), sizes)[piece])
    total = len(cells.names)
    names = list(model.record.get("options", {}).get("labels") or model.record.get("labels", ()))
    if len(names) != total:
        names = [str(number + 1) for number in range(total)]
    numbered = all(name.isdecimal() and 0 < int(name) < 2**31 for name in names)
    found = []
    for number, name in enumerate(names):
        triangles = cells.surface_of(number)
        lines = cells.lines[cells.structures[cells.lines[:, 0]] == number]
        if flat:
            closed = len(lines) and np.array_equal(*np.sort(lines.T))
        else:
            closed = encloses_volume(triangles)
        if closed:
            value = int(name) if numbered else number + 1
            is_named = known and not re.fullmatch(r"(label|structure) \d+", known[number])
            found.append((value, known[number] if is_named else name, Cells(triangles, lines)))
    return found


def label_volume(model: ShapeModel, points: Array, grid: Volume) -> Volume | None:
    """The labels of a shape of (N, 3) `points` on a scan's grid, or None if it is open.

    Where structures overlap the smaller one wins, so that one inside another is kept.
    """
    structures = closed_structures(model, flat=grid.voxels.shape[2] == 1)
    if not structures:
        return None
    kind = np.min_scalar_type(max(value for value, _, _ in structures))
    labels = np.zeros(grid.voxels.shape, kind, order="F")
    structures.sort(key=lambda each: -points[each[2].edges[:, 0]].var(0).sum())
    for value, _, cells in structures:
        fill(labels, grid, points, cells, value)
    return Volume(labels, grid.to_physical)


def fill(labels: Array, grid: Volume, points: Array, cells: Cells, value: int) -> None:
    """Give `value` to the (I, J, K) `labels` whose centres lie within closed cells.

    A ray runs along i through each row of voxels, and adds up the cells that it enters and leaves.
    This winding number stays right where a shape passes through itself, which a mere count of
    crossings would not.
    """
    corners = cells.triangles if len(cells.triangles) else cells.lines
    width = corners.shape[1]
    to_index = np.linalg.inv(grid.to_physical)
    # The nudge keeps rays off edges and corners.
    places = points @ to_index[:3, :3].T + to_index[:3, 3] + [0, 1.3e-7, 2.9e-7]
    low, high = np.zeros(3, int), np.array(labels.shape)
    used = places[corners][..., :width]
    low[:width] = np.clip(np.ceil(used.min((0, 1))), 0, high[:width])
    high[:width] = np.clip(np.ceil(used.max((0, 1))), low[:width], high[:width])
    rows, depths, signs = _crossings(used - low[:width], (high - low)[1:width])
    winding = np.zeros((high - low + [1, 0, 0])[:width], np.int8)
    np.add.at(winding, (np.ceil(depths).clip(0, len(winding) - 1).astype(int), *rows.T), signs)
    inside = winding.cumsum(0, dtype=np.int8)[:-1] != 0
    labels[tuple(map(slice, low, high))][inside] = value


def _crossings(cells: Array, size: Array) -> tuple[Array, Array, Array]:
    """The (X, D - 1) rows that cross (C, D, D) cells, how far along, and in which direction."""
    shadows = cells[..., 1:]
    first, last = np.ceil([shadows.min(1), shadows.max(1)]).clip(0, size).astype(int)
    sides = shadows[:, 1:] - shadows[:, :1]
    areas = np.linalg.det(sides)
    counts = (last - first).prod(1) * (areas != 0)
    cell = np.repeat(np.arange(len(cells)), counts)
    number = np.arange(len(cell)) - np.repeat(counts.cumsum() - counts, counts)
    up, across = np.divmod(number, (last - first)[cell, 0])
    rows = first[cell] + np.column_stack([across, up][: len(size)])
    shares = np.linalg.solve(sides[cell].mT, (rows - shadows[cell, 0])[..., None])[..., 0]
    shares = np.column_stack([1 - shares.sum(1), shares])
    hit = (shares >= 0).all(1)
    depths = (shares * cells[cell, :, 0]).sum(1)
    return rows[hit], depths[hit], np.sign(areas[cell[hit]]).astype(np.int8)
