"""Shows and saves the scene's model. All state is kept in the scene, and none in this class."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import slicer
from slicer.i18n import tr as _
from vtkmodules.vtkCommonMath import vtkMatrix4x4

from SSMCorrespondenceLib import InputError, ShapeModel, load_model
from SSMCorrespondenceLib.frontend import atomic_file, find_structure, located_model
from SSMCorrespondenceLib.viewing import kinds_of, lps_to_ras, ras_to_lps

from . import desktop
from .hints import Node, PathName
from .inputs import Inputs
from .scene import figures, files, marks, shape, sources, subjects, views
from .scene.finding import Finding
from .scene.results import Results


class Viewer:
    """Modes count from 1, and coefficients are standard deviations."""

    @property
    def results(self) -> Results:
        results = Results.current()
        if results is None:
            raise InputError(_("The scene"), _("It has no shape model."), _("Build or open one."))
        return results

    @property
    def model(self) -> ShapeModel:
        """The library's model. Its arrays are LPS, while nodes are RAS."""
        return self.results.model

    def showModel(self, model: ShapeModel) -> Node:
        """Replace the scene's model, and add its plots and tables. Returns the mean's node."""
        results = Results.replace(model)
        for finding in Finding.all():
            finding.modelReplaced()
        results.updateState(**shape.STARTING_STATE)
        figures.addAll(results)
        marks.showOnly(results.model, marks.MEAN)
        return self.showShape()

    def openModel(self, path: PathName, inputs: Any = ()) -> ShapeModel:
        """Show a .ssm file, or the model in a result folder.

        The subjects' source files are found automatically if they are near the model's file.
        Otherwise they are looked for among `inputs`, which are given as for `build`.
        """
        self.showModel(located_model(load_model(path), None, Inputs.of(inputs).files()))
        return self.model

    def saveModel(self, path: PathName, overwrite: bool = False) -> None:
        self.model.save(path, overwrite=overwrite)

    def showShape(self, coefficients: Sequence[float] = ()) -> Node:
        """Show the shape with these coefficients for the first modes, or else the mean."""
        results, values = self.results, [float(value) for value in coefficients]
        if len(values) > (rank := self._rank):
            cause = _("{count} were given, but there are {rank} modes.")
            remedy = _("Give at most {rank}.").format(rank=rank)
            raise InputError("coefficients", cause.format(count=len(values), rank=rank), remedy)
        if not np.isfinite(values).all():
            raise InputError(
                "coefficients",
                _("One of them is not finite."),
                _("Give a finite number for each mode."),
            )
        results.updateState(coefficients=values)
        return shape.draw(results, shape.SHAPE)

    def showRandomShape(self, seed: int | None = None) -> Node:
        return self.showShape(np.random.default_rng(seed).standard_normal(self._rank).tolist())

    def useModes(self, kind: str) -> Node:
        """Choose what the sliders move.

        "pca" and "ica" are modes of shape. "inside", "boundary" and "outside" are modes of the
        scans' appearance, just inside, on and just outside the surface.
        """
        if kind not in (known := kinds_of(self.model)):
            cause = _(
                "The model has no such modes. Independent modes (ICA) need at least 8 subjects, "
                "and appearance modes need a model that was built with scans."
            )
            raise InputError(kind, cause, _("Give one of: {names}.").format(names=", ".join(known)))
        self.results.updateState(modes=kind, mode=1)
        return self.showShape()

    def showSideBySide(self, mode: int = 1) -> Node:
        """Show the mode at -3, 0 and +3 standard deviations, as one node."""
        self._choose(mode)
        return shape.draw(self.results, shape.SIDE_BY_SIDE)

    def play(self, mode: int = 1) -> Node:
        """Animate the mode until something else is shown. Returns the sequence browser node."""
        self._choose(mode)
        shape.draw(self.results, shape.PLAYING)
        return self.results.find("stage.browser")

    def restyle(
        self,
        colours: bool | None = None,
        arrows: bool | None = None,
        mode: int | None = None,
        measurements: bool | None = None,
    ) -> None:
        """Turn the colours, arrows or measurements on or off, or change the mode on show."""
        results = self.results
        if mode is not None:
            self._choose(mode)
        style = {"colours": colours, "arrows": arrows, "measurements": measurements}
        results.updateState(**{name: bool(on) for name, on in style.items() if on is not None})
        if results.state["view"] in shape.VIEWS:
            shape.draw(results, results.state["view"])

    def showStructures(self, *names: str | int) -> None:
        """Draw only the structures with these names or label values, or without any, all."""
        results, cells = self.results, self.model.cells
        shown = {cells.names[find_structure(cells, each)] for each in names}
        results.updateState(hidden=[each for each in cells.names if shown and each not in shown])
        view = results.state["view"]
        shape.draw(results, view if view in shape.VIEWS else shape.SHAPE)

    @property
    def coefficients(self) -> list[float]:
        """Those of the principal modes that give the shape under the sliders."""
        results = self.results
        if results.state["modes"] == "pca":
            return results.state["coefficients"]
        shapes = shape.variationOf(results).at(np.array([results.state["coefficients"]], float))[0]
        return self.model.coefficients(shapes[0]).tolist()

    def restoreViews(self) -> None:
        """Give back the user's layout, box and axis labels, as leaving the module does."""
        views.handBack()

    def hideInputs(self, hidden: bool = True) -> None:
        """Hide or show the input nodes, which may cover the model and its findings in 3D."""
        for each in (self.results, *Finding.all()):
            for node in sources.coveringInputs(each):
                node.SetDisplayVisibility(not hidden)

    def showGrid(self) -> Node:
        """Show all subjects, worst first, with corresponding points in the same colour."""
        return subjects.showGrid(self.results)

    def showSubject(self, name: str) -> Node:
        """Show one subject's corresponding mesh over the image or mesh that it came from."""
        return subjects.showSubject(self.results, name)

    def showPose(self, name: str, flip: str = "none") -> Node:
        """Show one subject beside the mean as it was aligned, or after a flip; see `flipPose`."""
        return subjects.showPose(self.results, name, flip)

    def drawMark(self, kind: str, source: str = marks.MEAN) -> Node:
        """Show the mean or a subject, and start a new mark on it for the user to finish.

        "points", "line", "angle", "plane" and "curve" are placed by clicking, and a "patch" is
        painted in the Segment Editor. The node remembers its `source`.
        """
        results, kinds = self.results, [*marks.MARKUPS, marks.PATCH]
        if kind not in kinds:
            remedy = _("Give one of: {names}.").format(names=", ".join(kinds))
            raise InputError(kind, _("There is no such kind of mark."), remedy)
        if source == marks.MEAN:
            results.updateState(measurements=False)
            self.showShape()
            points = self.model.mean
        else:
            subjects.showForMarking(results, source)
            points = self._member(source).points
        self.hideInputs()
        if kind != marks.PATCH:
            return marks.place(self.model, kind, source)
        node, grid = marks.patch(self.model, source, points)
        results.find("shape").GetDisplayNode().SetVisibility2D(source == marks.MEAN)
        desktop.openSegmentEditor(node, grid)
        views.showSlices(points, grid, None)
        return node

    def showPlot(self, figure: str) -> Node:
        """Plot "scores", "generalisation", "specificity", "compactness" or "convergence"."""
        chart = self._figure("chart", figure)
        views.showFigures(self._figure("table", figure), chart)
        return chart

    def showTable(self, figure: str) -> Node:
        """Show the table behind any plot of `showPlot`, or the table of "subjects" or "poses"."""
        table = self._figure("table", figure)
        views.showFigures(table)
        return table

    def exportShape(self, path: PathName, overwrite: bool = False) -> None:
        """Write what is on screen as a .vtk, .vtp, .ply or .stl file, in LPS."""
        results, path = self.results, Path(path)
        suffixes = [".vtk", ".vtp", *[".ply", ".stl"] * bool(len(results.model.cells.triangles))]
        if path.suffix.lower() not in suffixes:
            remedy = _("End its name with one of: {suffixes}.").format(suffixes=", ".join(suffixes))
            raise InputError(path, _("This shape cannot be saved in that format."), remedy)
        roles = "stage.grid", "stage.subject", "stage.map", "shape"
        node = next(filter(None, map(results.find, roles)), None)
        content = files.nodeBytes(node or self.showShape(), path.suffix.lower())
        with atomic_file(path, overwrite=overwrite) as stream:
            stream.write(content)

    def subjectTransform(self, name: str) -> Node:
        """A new transform node that moves a subject's scan into the model's frame."""
        pose = self.model.whole_pose(self._member(name))
        origin, *ends = lps_to_ras(pose(ras_to_lps(np.eye(4, 3, -1))))
        matrix = vtkMatrix4x4()
        matrix.DeepCopy([*np.column_stack([*(ends - origin), origin]).ravel(), 0, 0, 0, 1])
        title = _("{name} to model").format(name=name)
        node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLLinearTransformNode", title)
        node.SetMatrixTransformToParent(matrix)
        return node

    def exportResults(self, folder: PathName, overwrite: bool = False) -> None:
        """Write the same result folder as the command line, but without the report."""
        from SSMCorrespondenceLib import write_results

        write_results(self.model, folder, overwrite, report=False)

    @property
    def _rank(self) -> int:
        return len(shape.variationOf(self.results).shares)

    def _member(self, name: str) -> Any:
        return self.model.members[self.results.numberOf(name)]

    def _choose(self, mode: int) -> None:
        rank = self._rank
        if mode not in range(1, rank + 1):
            cause = _("The model has {rank} modes.").format(rank=rank)
            raise InputError(f"mode {mode}", cause, _("Choose one of them, counting from 1."))
        self.results.updateState(mode=int(mode))

    def _figure(self, kind: str, figure: str) -> Any:
        results = self.results
        if node := results.find(f"{kind}.{figure}"):
            return node
        known = [key for key in figures.available(results) if results.find(f"{kind}.{key}")]
        remedy = _("Give one of: {names}.").format(names=", ".join(known))
        raise InputError(figure, _("The model has no such figure."), remedy)
