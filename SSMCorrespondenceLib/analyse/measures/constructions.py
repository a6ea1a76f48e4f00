"""What a formula builds on one shape: points, spheres, axes, lengths and angles."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from ...geometry.fitting import fit_cylinder, fit_line, fit_sphere
from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...shapes import Array, Cells
from . import tuning


class UnsuitableError(ValueError):
    """A function cannot use its arguments. The message is a sentence that says what it takes."""


@dataclass(frozen=True, eq=False)
class Construction:
    """Marks on one shape, or something built from them.

    Attributes:
        kind: "points", "region", "sphere", "axis", "length" or "angle".
        points: (K, 3) in LPS mm, which also draw it: a sphere's centre, an axis's start and end,
            the path of a length, or an angle's two ends with its vertex between them.
        values: what it measures, by the ending of the column's name, such as "radius_mm".
        cells: how a region's points join.
    """

    kind: str
    points: Array
    values: Mapping[str, float] = field(default_factory=dict)
    cells: Cells = field(default_factory=Cells)

    @property
    def weights(self) -> Array:
        """(K,) the area or length that each point of a region stands for, and otherwise 1."""
        return Form(self.points, self.cells).extents

    @property
    def direction(self) -> Array:
        """(3,) of an axis."""
        return unit(self.points[-1] - self.points[0])


@dataclass(frozen=True)
class Setting:
    """What a function knows beside its arguments.

    `on_mean` has the same arguments on the mean, and is None on the mean itself. Whatever must be
    alike on all subjects is decided there, and only there are arguments refused for their shape.
    """

    on_mean: Sequence[Construction] | None
    mirrored: bool


def region(points: Array, cells: Cells) -> Construction:
    """A region, which measures its area, or its length on an outline."""
    size, measure = float(Form(points, cells).extents.sum()), {}
    if len(cells.triangles) or len(cells.lines):
        measure = {"area_mm2" if len(cells.triangles) else "length_mm": size}
    return Construction("region", points, measure, cells)


def reversed_axis(axis: Construction) -> Construction:
    if axis.kind != "axis":
        raise UnsuitableError("A minus sign reverses an axis, and nothing else.")
    return Construction("axis", axis.points[::-1], axis.values)


def _centre(given: Sequence[Construction], _: Setting) -> Construction:
    points, weights = _samples(given, "centre")
    return Construction("points", np.average(points, 0, weights)[None])


def _sphere(given: Sequence[Construction], setting: Setting) -> Construction:
    points, weights = _samples(given, "sphere")
    if not setting.on_mean:
        dimensions = 3 if points[:, 2].any() else 2
        spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
        if len(points) <= dimensions or spreads[dimensions - 1] <= tuning.FLAT * spreads[0]:
            raise UnsuitableError(
                "A sphere needs at least four points that are not nearly in one plane, and a "
                "circle on an outline three that are not nearly in one line."
            )
    centre, radius = fit_sphere(points, weights)
    misses = np.average((lengths(points - centre) - radius) ** 2, weights=weights)
    return Construction("sphere", centre[None], {"radius_mm": radius, "rms_mm": misses**0.5})


def _axis(given: Sequence[Construction], setting: Setting) -> Construction:
    if len(given) == 1 and given[0].kind == "region":
        points, (origin, direction) = given[0].points, _region_axis(given[0])
        usual = (setting.on_mean or given)[0]
        heading = _region_axis(usual)[1]
        heading = heading * np.sign(heading[np.abs(heading).argmax()])
        # The order of the points along it on the mean holds on any subject, mirrored or not.
        order = usual.points @ heading
    else:
        points = _places(given, "axis")
        if not setting.on_mean and not (points[0] - points[-1]).any():
            raise UnsuitableError("An axis needs a region, or points whose first and last differ.")
        origin, direction = fit_line(points)
        order = np.eye(1, len(points), len(points) - 1)[0] - np.eye(1, len(points))[0]
    direction = direction * np.copysign(1, (order - order.mean()) @ points @ direction)
    along = (points - origin) @ direction
    ends = origin + np.outer([along.min(), along.max()], direction)
    return Construction("axis", ends, {"length_mm": float(np.ptp(along))})


def _region_axis(given: Construction) -> tuple[Array, Array]:
    if len(given.cells.triangles):
        return fit_cylinder(given.points, given.cells.triangles)
    return fit_line(given.points, given.weights)


def _length(given: Sequence[Construction], _: Setting) -> Construction:
    axes = [each for each in given if each.kind == "axis"]
    path = _places([each for each in given if each.kind != "axis"], "length")
    if len(axes) == len(path) == 1:
        start, direction = axes[0].points[0], axes[0].direction
        path = np.array([path[0], start + (path[0] - start) @ direction * direction])
    elif axes or len(path) < 2:
        raise UnsuitableError("A length needs two or more points, or one point and one axis.")
    return Construction("length", path, {"mm": float(lengths(np.diff(path, axis=0)).sum())})


def _angle(given: Sequence[Construction], setting: Setting) -> Construction:
    if len(given) in (2, 3) and all(each.kind == "axis" for each in given):
        first, second, *view = (each.direction for each in given)
        vertex, reach = given[0].points[0], given[0].values["length_mm"]
        for along in view:
            first, second = (each - each @ along * along for each in (first, second))
        corners = vertex + reach * np.array([unit(first), np.zeros(3), unit(second)])
    elif all(e.kind != "axis" for e in given) and len(corners := _places(given, "angle")) == 3:
        (first, second), view = corners[::2] - corners[1], []
    else:
        raise UnsuitableError("An angle needs three points, or two or three axes.")
    across = np.cross(first, second)
    # A mirror image turns the other way, so this gives one sign on both sides of the body.
    sine = across @ view[0] * (-1 if setting.mirrored else 1) if view else lengths(across)
    degrees = float(np.degrees(np.arctan2(sine, first @ second)))
    if view and setting.on_mean:
        # Angles near a half turn stay on the mean's side of it.
        usual = _angle(setting.on_mean, Setting(None, False)).values["degrees"]
        degrees = usual + (degrees - usual + 180) % 360 - 180
    return Construction("angle", corners, {"degrees": degrees})


def _samples(given: Sequence[Construction], function: str) -> tuple[Array, Array]:
    """All the (K, 3) points of regions, or else of the other arguments, and their (K,) weights."""
    if all(each.kind == "region" for each in given):
        return np.vstack([e.points for e in given]), np.concatenate([e.weights for e in given])
    points = _places(given, function)
    return points, np.ones(len(points))


def _places(given: Sequence[Construction], function: str) -> Array:
    """(K, 3) the arguments as points. A region or a sphere stands for its centre.

    A length stands for its path, so that a drawn line can give an axis.
    """
    if any(each.kind in ("axis", "angle") for each in given):
        raise UnsuitableError(f"Here, {function} takes landmarks, regions, centres and spheres.")
    found = [np.average(e.points, 0, e.weights) if e.kind == "region" else e.points for e in given]
    return np.vstack([np.empty((0, 3)), *found])


FUNCTIONS: dict[str, Callable[[Sequence[Construction], Setting], Construction]] = {
    "length": _length,
    "angle": _angle,
    "sphere": _sphere,
    "axis": _axis,
    "centre": _centre,
    "center": _centre,
}
