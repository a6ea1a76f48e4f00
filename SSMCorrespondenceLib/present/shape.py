"""One shape that can be saved, handed to VTK or shown."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..errors import InputError
from ..geometry.subdivision import Subdivision
from ..io.files import PathLike
from ..io.frames import lps_to_ras
from ..io.meshes.polydata import to_polydata
from ..io.meshes.writer import mesh_bytes
from ..io.storage.atomic import atomic_file
from ..model.structures import find_structure
from ..shapes import Array, Cells
from ..shapes.arrays import freeze, is_label
from .report.page import Frame, Page, Section, page_html
from .report.shape_view import Colouring, shape_view
from .viewing.display import screen_subdivision

if TYPE_CHECKING:
    from vtkmodules.vtkCommonDataModel import vtkPolyData

# A smooth shape has at least so many points: edges of about 1 mm on a femur.
_SMOOTH_POINTS = 50_000
_SMOOTH_CURVE_POINTS = 1_000


@dataclass(frozen=True, eq=False, repr=False)
class Shape:
    """(N, 3) `points` in LPS mm, joined by a model's `cells`, with any (N,) `arrays` by name.

    `notes` are sentences on how it was made. Its `title` and `frame` are for `show`.

    >>> Shape(np.eye(3), Cells([[0, 1, 2]])).to_polydata().GetNumberOfPolys()
    1
    """

    points: Array
    cells: Cells = field(default_factory=Cells)
    arrays: Mapping[str, Array] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    title: str = "Shape"
    frame: Frame = field(default_factory=Frame)

    def __post_init__(self) -> None:
        freeze(self, points=float)
        arrays = {name: np.asarray(values, float) for name, values in self.arrays.items()}
        object.__setattr__(self, "arrays", arrays)
        if not isinstance(self.cells, Cells):
            raise InputError("cells", "They are not a model's cells.", "Give model.cells.")
        needed = max(each.max(initial=0) for each in (self.cells.triangles, self.cells.lines)) + 1
        if self.points.shape[1:] != (3,) or len(self.points) < needed:
            cause = f"Their shape is {self.points.shape}, which does not fit the cells."
            raise InputError("points", cause, "Give x, y and z for each of the model's points.")
        if not np.isfinite(self.points).all():
            raise InputError("points", "Some are not finite.", "Give finite coordinates.")
        for name in (name for name, own in arrays.items() if own.shape != (len(self.points),)):
            remedy = f"Give {len(self.points):,} numbers."
            raise InputError(name, "It does not have one value for each point.", remedy)

    def __repr__(self) -> str:
        return f"<Shape: {len(self.points)} points, {len(self.cells.triangles)} triangles>"

    def smoothed(self) -> Shape:
        """A dense, smooth shape through the same points, which is closed wherever this one is."""
        if not len(self.cells.edges):
            cause = "The points are not joined, so there is nothing to smooth."
            raise InputError("smooth", cause, "Leave it out.")
        wanted = _SMOOTH_POINTS if len(self.cells.triangles) else _SMOOTH_CURVE_POINTS
        growth = 4 if len(self.cells.triangles) else 2
        levels = int(np.ceil(np.emath.logn(growth, wanted / len(self.points))))
        return self._subdivided(Subdivision.of(self.cells, len(self.points), max(levels, 1)))

    def structure(self, name: str | int) -> Shape:
        """One of several structures, by its name or its label value."""
        number = find_structure(self.cells, name)
        numbers, cells = self.cells.by_structure(len(self.points))[self.cells.names[number]]
        arrays = {key: values[numbers] for key, values in self.arrays.items()}
        return replace(self, points=self.points[numbers], cells=cells, arrays=arrays)

    def save(self, path: PathLike, *, overwrite: bool = False) -> None:
        """Write a .stl, .ply, .obj or .vtk file in LPS mm. Only .vtk holds the `arrays`."""
        content = mesh_bytes(file := Path(path).expanduser(), self.points, self.cells, self.arrays)
        with atomic_file(file, overwrite=overwrite) as stream:
            stream.write(content)

    def to_polydata(self, *, ras: bool = False) -> vtkPolyData:
        """A copy with normals and the `arrays`, in LPS or, for Slicer's scene, in `ras`."""
        return to_polydata(lps_to_ras(self.points) if ras else self.points, self.cells, self.arrays)

    def show(self) -> None:
        """Draw it in the notebook, or else in the web browser. It needs Jinja2."""
        finer = screen_subdivision(self.cells, len(self.points))
        drawn = self._subdivided(finer) if finer else self
        colourings = [Colouring.of_array(name, values) for name, values in drawn.arrays.items()]
        view = shape_view("", drawn.points, drawn.cells, (), colourings, numbered=len(self.points))
        sections = [Section("View", "", [view])]
        html = page_html(Page(self.title, " ".join(self.notes), {}, sections, frame=self.frame))
        # A notebook has already imported IPython, and only a notebook's shell has a kernel.
        ipython = sys.modules.get("IPython")
        if ipython and hasattr(ipython.get_ipython(), "kernel"):
            frame = f'<iframe srcdoc="{escape(html)}" style="width:100%;height:800px;border:0">'
            ipython.display.display({"text/html": frame + "</iframe>"}, raw=True)
            return
        import webbrowser

        # The browser opens it after this returns, so it cannot be deleted here.
        with tempfile.NamedTemporaryFile(prefix="shape-", suffix=".html", delete=False) as stream:
            stream.write(html.encode(errors="replace"))
        if not webbrowser.open(Path(stream.name).as_uri()):
            print(f"No web browser could be started. Open {stream.name} in one.")

    def _subdivided(self, finer: Subdivision) -> Shape:
        arrays = {
            name: values[finer.nearest] if is_label(values) else finer.between(values)
            for name, values in self.arrays.items()
        }
        return replace(self, points=finer(self.points), cells=finer.cells, arrays=arrays)
