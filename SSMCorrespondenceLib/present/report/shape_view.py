"""A surface, curve or cloud of points on a page, moved by sliders and tinted by maps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...geometry.measures import outward_normals, vertex_normals
from ...shapes import Array, Cells
from ...shapes.arrays import is_label
from ..viewing.display import REACH, Viewpoint
from .packing import Rounded
from .page import Figure

OUTWARDS = ("inwards", "outwards")
# Whole numbers with more values than this are a measurement or a numbering, not regions.
MOST_CLASSES = 256
_ENVELOPE_DIRECTIONS = 200
# The modes of flat shapes leave their plane by rounding alone, which is under this share of them.
_FLAT = 1e-9


@dataclass(frozen=True)
class Slider:
    """Moves the shape by `step` (N, 3) mm for each `unit` from its `origin`; None only tints it.

    `stops` are the values that are shown side by side, by their labels. Without them, those are the
    mean and some standard deviations to either side.
    """

    name: str
    step: Array | None
    note: str = ""
    unit: str = "SD"
    low: float = -REACH
    high: float = REACH
    start: float = 0.0
    origin: float = 0.0
    stops: Mapping[str, float] | None = None


@dataclass(frozen=True)
class Mark:
    """A ring with a `label` at a (3,) `position`, which is best seen against its (3,) `normal`.

    If the label holds a map's signed value, `point` is the number of the point that has it.
    """

    label: str
    position: Array
    normal: Array
    point: int | None = None

    def spec(self, centre: Array) -> dict[str, Any]:
        position, normal = (self.position - centre).tolist(), self.normal.round(3).tolist()
        return {"label": self.label, "position": position, "normal": normal, "point": self.point}


@dataclass(frozen=True)
class Colouring:
    """(N,) `values` on the shape. The colour scale spans them all, and any wider `limits`.

    Attributes:
        signed: blue through white to red about zero, with words for the two `ends`.
        steps: (K, N) are added to the values for each unit of the K sliders.
        blank: what NaN means. It is drawn grey.
        classes: names for the values 0, 1 and so on, each of which has a colour of its own.
        is_p: whether the values are -log10 of p-values, which the legend gives as they are.
    """

    name: str
    values: Array
    unit: str = ""
    signed: bool = False
    limits: tuple[float, float] | None = None
    steps: Array | None = None
    ends: tuple[str, str] | None = None
    blank: str = "No value"
    classes: Sequence[str] = ()
    is_p: bool = False
    marks: Sequence[Mark] = ()

    @classmethod
    def of_part(cls, name: str, inside: Array, blank: str) -> Colouring:
        """One colour on the points that are (N,) `inside`, and grey on the rest."""
        return cls(name, np.where(inside, 0.0, np.nan), blank=blank, classes=[name])

    @classmethod
    def of_array(
        cls, name: str, values: Array, titles: Mapping[int, str] | None = None
    ) -> Colouring:
        """Of values of an unknown kind. Labels become classes, named by any `titles`."""
        if is_label(values) and len(labels := np.unique(values[values != 0])) <= MOST_CLASSES:
            classes = [(titles or {}).get(int(each)) or f"{name} {each:.0f}" for each in labels]
            numbers = np.where(values != 0, labels.searchsorted(values), np.nan)
            return cls(name, numbers, blank=f"{name} 0", classes=classes)
        return cls(name, values, signed=bool((values < 0).any()))

    def legend(self) -> dict[str, Any]:
        """All that the page needs but the values."""
        return {k: v for k, v in vars(self).items() if k not in ("values", "steps", "marks")}

    def marked(self, label: str, point: int, points: Array, cells: Cells) -> Colouring:
        """With a ring on one of a shape's (N, 3) `points`."""
        mark = Mark(label, points[point], outward_normals(points, cells)[point], point)
        return replace(self, marks=[*self.marks, mark])


def shape_view(
    title: str,
    points: Array,
    cells: Cells,
    sliders: Sequence[Slider] = (),
    colourings: Sequence[Colouring] = (),
    caption: str = "",
    *,
    wide: bool = True,
    facing: Cells | None = None,
    strokes: Mapping[str, Array] | None = None,
    exclusive: bool = False,
    numbered: int | None = None,
    alone: str = "",
) -> Figure:
    """Show (N, 3) LPS mm `points`: flat if all have z = 0, and otherwise in 3D.

    A menu offers the `colourings` and, with sliders, the displacement along the outward normal.
    Several structures can also be coloured by name, and another menu shows one of them alone.
    A surface without sliders is shown from two opposite sides.

    Args:
        facing: cells that start turned to the viewer.
        strokes: (K, 3) lines by name, which NaN breaks, or single dots.
        exclusive: the sliders are alternatives, so moving one takes the others back.
        numbered: how many of the points are the model's own, if the rest only smooth it.
        alone: the structure that is shown by itself at first.
    """
    viewpoint, strokes = Viewpoint.facing(points, facing or cells), strokes or {}
    moves = [(e.step, end - e.origin) for e in sliders for end in (e.low, e.high)]
    extremes = [points, *(points + step * far for step, far in moves if step is not None)]
    envelope = _envelope(np.vstack([*extremes, *strokes.values()]))
    flat = not len(cells.triangles) and np.abs(envelope[:, 2]).max() <= _FLAT * np.ptp(envelope)
    # Single precision is plenty once the shape is centred.
    centre = viewpoint.bounds(envelope)[0]
    dots = {name: each[0] - centre for name, each in strokes.items() if len(each) == 1}
    spec = {
        "points": (points - centre).ravel(),
        "normals": Rounded(outward_normals(points, cells) if sliders else np.empty(0)),
        "mesh": mesh_spec(cells, points)
        | {"numbered": len(points) if numbered is None else numbered},
        "flat": flat,
        "view": view_spec(viewpoint),
        "envelope": (envelope - centre).ravel(),
        "sliders": [_slider(each) for each in sliders],
        "exclusive": exclusive,
        "alone": alone,
        "strokes": [
            {"name": name, "points": (each - centre).ravel()}
            for name, each in strokes.items()
            if name not in dots
        ],
        "dots": {"names": list(dots), "points": np.array([*dots.values()], float).ravel()},
        "colourings": [_colouring(each, centre) for each in colourings],
    }
    if cells.welded and (moves or any(each.ends == OUTWARDS for each in colourings)):
        caption += (
            " On a shared boundary, outward is out of the structure that is shown alone, or else "
            "of the one that is listed first."
        )
    words = [each.name for each in colourings]
    return Figure("shape", spec, title, caption.strip(), wide, words=words)


def mesh_spec(cells: Cells, points: Array) -> dict[str, Any]:
    """The lines, and the triangles round each structure as a part of their own.

    A part's `reversed` points are those of the (N, 3) whose normal is a neighbour's, and so leads
    into it.
    """
    names, parts = cells.names if len(cells.names) > 1 else [""], []
    for at, name in enumerate(names):
        own = cells.surface_of(at) if name else cells.triangles
        parts += [{"name": name, "triangles": own.ravel()}] * bool(len(own))
        if cells.welded and len(own):
            agreement = (vertex_normals(points, own) * outward_normals(points, cells)).sum(1)
            parts[-1]["reversed"] = np.flatnonzero(agreement < 0)
    return {"parts": parts, "lines": cells.lines.ravel()}


def view_spec(viewpoint: Viewpoint) -> list[list[float]]:
    return [viewpoint.right.tolist(), viewpoint.up.tolist()]


def _envelope(points: Array) -> Array:
    """(K, 3) of the finite (V, 3) points, those that reach furthest in some direction."""
    finite = points[np.isfinite(points).all(1)]
    random = np.random.default_rng(0).standard_normal((_ENVELOPE_DIRECTIONS, 3))
    directions = np.vstack([np.eye(3), -np.eye(3), random])
    return finite[np.unique([(finite @ each).argmax() for each in directions])]


def _slider(slider: Slider) -> dict[str, Any]:
    step = Rounded(np.empty(0) if slider.step is None else slider.step)
    return vars(slider) | {"step": step, "stops": slider.stops and list(slider.stops.items())}


def _colouring(colouring: Colouring, centre: Array) -> dict[str, Any]:
    values = np.asarray(colouring.values, float)
    return colouring.legend() | {
        "values": np.where(np.isfinite(values), values, np.nan),
        "steps": colouring.steps,
        "marks": [each.spec(centre) for each in colouring.marks],
    }
