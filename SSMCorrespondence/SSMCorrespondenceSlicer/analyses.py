"""The analyses, as methods of the logic. Each runs the command of the same name."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from SSMCorrespondenceLib import (
    InputError,
    Options,
    ShapeModel,
    appearance_of,
    load_model,
    suggest_subjects,
)
from SSMCorrespondenceLib.frontend import (
    located_model,
    model_inputs,
    option_arguments,
    unique_names,
)

from . import desktop, packages
from .arguments import fileArgument, flagArguments, markArguments, tableArguments
from .cohortexport import CohortExport, writeSources
from .commands import COMMANDS
from .hints import Node, PathName
from .inputs import Inputs, absolute, isPath
from .job import Job, Steps
from .logic import Logic
from .scene import drawing, segments, sources
from .scene.finding import Finding
from .scene.marks import sourceOf
from .scene.results import Results


def _blocking(start: Callable[..., Job]) -> Callable[..., Any]:
    def wait(self: Any, *arguments: Any, progress: Any = None, **more: Any) -> Any:
        return start(self, *arguments, **more).wait(progress)

    wait.__doc__ = f"Wait for `{start.__name__}`, and return its result.\n\n{start.__doc__}"
    return wait


class Analyses(Logic):
    """Each analysis returns a `Finding`, which holds its results, and shows its first view.

    `flags` are the command's flags as keywords, such as `adjust=["age"]` or `skip_missing=True`.
    `out="folder"` also writes the result folder, and `overwrite=True` replaces an earlier one.
    """

    def startFit(self, inputs: Any, **flags: Any) -> Job:
        """Fit new subjects to the model, to get their scores, percentiles and maps."""
        return self._analyse("fit", inputs=self._newCohort(inputs, flags), **flags)

    def startComplete(self, inputs: Any, **flags: Any) -> Job:
        """Complete partial shapes, with the uncertainty of what is added."""
        return self._analyse("complete", inputs=self._newCohort(inputs, flags), **flags)

    def startCarry(self, marks: Any, source: str | None = None, **flags: Any) -> Job:
        """Carry a point list, segmentation, label map or painted model, or a file of one.

        `source` is the subject that the marks were made on, or "mean"; a mark from `drawMark`
        remembers it. For landmarks from several
        subjects, give a folder, or a list of files and point lists, named after those subjects.
        They are carried to the model's subjects, and also to the last fitted and completed ones
        unless you give `to=[]`.
        """
        flags.setdefault("to", self._newSubjects())
        argv, nodes = _markFiles(marks)
        source = source or sourceOf(self.model, nodes)
        if all(node.IsA("vtkMRMLMarkupsNode") for node in nodes):
            argv += self._shapeArguments()
        return self._analyse("carry", *argv, source=source, covering=nodes, **flags)

    def startMeasure(
        self, marks: Any = (), define: Any = (), table: Any = None, **flags: Any
    ) -> Job:
        """Tabulate each subject's sizes and scores, and any measurements of your own.

        `marks` are files or nodes, which formulas call by their names: lines, angles, point lists,
        planes, closed curves and segmentations. `source` is the subject that they were made on, or
        "mean". `define` has formulas such as "head = sphere(F)", or files of them. The last fitted
        and completed subjects are measured too, unless you give `fitted=[]`.
        """
        flags.setdefault("fitted", self._newSubjects())
        if isinstance(define, Mapping):
            define = [f"{name} = {formula}" for name, formula in define.items()]
        lines = define if isinstance(define, list | tuple) else [define]
        flags["define"] = [each if "=" in str(each) else absolute(each) for each in lines]
        argv, nodes = _markFiles(marks)
        flags["source"] = flags.get("source") or sourceOf(self.model, nodes)
        argv += [*self._shapeArguments(), *tableArguments(table)]
        return self._analyse("measure", *argv, covering=nodes, **flags)

    def startInstance(
        self,
        out: PathName,
        sd: Sequence[float] = (),
        at: Mapping[str, object] | None = None,
        table: Any = None,
        **flags: Any,
    ) -> Job:
        """Write a shape of the model as .stl, .ply, .obj or .vtk, or a folder of `random` ones.

        `at` has values of covariates, as in {"sex": "F"}. `smooth=True` makes it fit for printing.
        """
        # In fixed notation, a small negative number is not taken for a flag.
        argv = ["--sd", *(f"{each:.12f}" for each in sd)] if len(sd) else []
        flags["at"] = [f"{name}={value}" for name, value in (at or {}).items()]
        return self.start("instance", *argv, *tableArguments(table), *flagArguments(flags), out=out)

    def suggestSubjects(self, count: int = 5) -> tuple[str, ...]:
        """The names of the subjects that are best marked, for `carry`."""
        return suggest_subjects(self.model, count)

    def startMap(self, map: str = "shape", table: Any = None, **flags: Any) -> Job:
        """Map each subject's "area", "asymmetry", "intensity" or "array:NAME", or its `change`."""
        return self._analyse(
            "map", *self._studyArguments(table, flags | {"map": map}), map=map, **flags
        )

    def startTest(self, effect: str, table: Any = None, **flags: Any) -> Job:
        """Test a column or a formula, from the model's covariates, a CSV file or a table node."""
        return self._analyse("test", *self._studyArguments(table, flags), effect=effect, **flags)

    def startClassify(self, target: str, table: Any = None, **flags: Any) -> Job:
        """Train a classifier for a column, and cross-validate it."""
        return self._analyse(
            "classify", *self._studyArguments(table, flags), target=target, **flags
        )

    def startPredict(self, table: Any = None, **flags: Any) -> Job:
        """Apply the scene's classifier to the subjects that were last fitted.

        A classifier of several visits needs a `table` of their patients and visits.
        """
        folders = self.finding("classify").files, self.finding("fit").files / "points"
        return self._analyse("predict", *folders, *tableArguments(table), **flags)

    def startSegment(self, scans: Any, start: Any = None, mrf: bool = True, **flags: Any) -> Job:
        """Find the structure in volume nodes, files or folders.

        `start` is a point list (its last point), an ROI or a point in RAS; without it, the search
        starts at each scan's centre. The finding's `segmentations` stay in the scene when the
        finding or the model is replaced.
        """
        appearance_of(self.model)
        given = Inputs.of(scans)
        nodes = [each for each in given.sources if not isPath(each)]
        names = unique_names([node.GetName() for node in nodes], [Path()] * len(nodes))
        named = dict(zip(names, nodes, strict=True))
        argv = [*given.paths, *(fileArgument(node, name) for name, node in named.items())]
        argv += [*segments.startArguments(start, nodes), *["--no-mrf"] * (not mrf)]
        return self._analyse("segment", *argv, scans=named, scanFiles=given.files(), **flags)

    def startValidate(self, inputs: Any, options: Options | None = None, **flags: Any) -> Job:
        """Measure how well unseen subjects are described. One model is built for each fold."""
        options = options or Options()
        given = CohortExport(Inputs.of(inputs), options.labels)
        return self._analyse("validate", *option_arguments(options), inputs=given, **flags)

    def startCompare(
        self, inputs: Any, methods: Sequence[str] = (), options: Options | None = None, **flags: Any
    ) -> Job:
        """Build the cohort by each method, such as "mdl:anatomy=0", and compare the models."""
        options = replace(options or Options(), method=Options().method)
        argv = option_arguments(options) + (["--methods", *methods] if methods else [])
        given = CohortExport(Inputs.of(inputs), options.labels)
        return self._analyse("compare", *argv, inputs=given, **flags)

    def startRemodel(
        self, region: Any = (), align_on: Any = (), out: PathName | None = None, **flags: Any
    ) -> Job:
        """Replace the scene's model with one of a region, or one that is aligned in another way.

        `region` and `align_on` are structure names, files, or nodes: a plane, a closed curve, a
        segmentation, a label map or a painted model. `source` is the subject that they were made
        on, or "mean". `align_each=True` aligns each structure by itself.
        """
        results, argv = self.results, []
        if region and sources.shapes(results):
            argv.append(partial(writeSources, results))
        nodes = [each for own in (region, align_on) for each in _markFiles(own)[1]]
        flags["source"] = flags.get("source") or sourceOf(self.model, nodes)
        marks = markArguments(
            results.model.cells.names, {"--region": region, "--align-on": align_on}
        )
        known, key = model_inputs(results.model), results.key

        def show(folder: Path) -> ShapeModel:
            self._checkModel(key, _("The region"))
            return self._showSameSubjects(located_model(load_model(folder), None, known))

        rest = [*flagArguments(flags), *["--no-report"] * (not out)]
        return self.start("remodel", *argv, *marks, *rest, out=out, then=show)

    def showWhole(self) -> ShapeModel:
        """Undo `remodel`: model the whole shapes again, aligned on all their points together."""
        whole = self.model.whole
        record: Any = {k: v for k, v in whole.record.items() if k not in ("region", "aligned_on")}
        return self._showSameSubjects(replace(whole, record=record))

    def startExport(self, format: str, out: PathName, overwrite: bool = False) -> Job:
        """Write the model for "shapeworks", "statismo", "slicersalt", "slicermorph" or "tps".

        "anonymous" writes it for sharing, without names, covariates or paths.
        """
        argv = flagArguments({"format": format, "overwrite": overwrite})
        return self.start("export", *argv, out=out)

    def startImport(self, paths: Any, out: PathName | None = None, **flags: Any) -> Job:
        """Replace the scene's model with one made from points that already correspond."""
        argv = [*Inputs.of(paths).paths, *flagArguments(flags), *["--no-report"] * (not out)]
        return self.start("import", *argv, out=out, then=partial(self.openModel, inputs=paths))

    fit = _blocking(startFit)
    complete = _blocking(startComplete)
    carry = _blocking(startCarry)
    map = _blocking(startMap)
    measure = _blocking(startMeasure)
    instance = _blocking(startInstance)
    test = _blocking(startTest)
    classify = _blocking(startClassify)
    predict = _blocking(startPredict)
    segment = _blocking(startSegment)
    validate = _blocking(startValidate)
    compare = _blocking(startCompare)
    remodel = _blocking(startRemodel)
    exportModel = _blocking(startExport)
    importPoints = _blocking(startImport)

    def finding(self, command: str) -> Finding:
        """The latest result of this command in the scene."""
        if found := Finding.of(command):
            return found
        cause = _("It holds no result of {command}.").format(command=command)
        raise InputError(_("The scene"), cause, _("Run that analysis first."))

    def showFinding(self, command: str, view: int | str = 0) -> Node:
        """Show one of a finding's `views`, given by its title or by its index, counting from 0."""
        return drawing.show(self.finding(command), view)

    def openFinding(self, command: str, folder: PathName, scans: Any = ()) -> Finding:
        """Show a result folder that this command wrote.

        For `segment`, give the scans' files or folders as `scans` if they are not near the result.
        """
        files = Inputs.of(scans).files()
        return Job(lambda job: _openFinding(command, absolute(folder), {}, files)).wait()

    def _showSameSubjects(self, model: ShapeModel) -> ShapeModel:
        relink = sources.remember(self.results)
        self.showModel(model)
        relink(self.results)
        return self.model

    def _checkModel(self, key: str, title: str) -> None:
        if key != getattr(Results.current(), "key", None):
            cause = _("The model was replaced while this analysis was running.")
            raise InputError(title, cause, _("Run it again."))

    def _newCohort(self, inputs: Any, flags: Mapping[str, Any]) -> CohortExport:
        """New subjects are read with the model's labels, unless the flags give others."""
        labels = flags.get("labels") or self.model.record.get("options", {}).get("labels")
        return CohortExport(Inputs.of(inputs), Options(labels=labels or ()).labels)

    def _studyArguments(self, table: Any, flags: Mapping[str, Any]) -> list[object]:
        """The table, and the scans or the inputs that the map is read from."""
        kind, argv = str(flags.get("map")).partition(":")[0].casefold(), tableArguments(table)
        if kind == "intensity" and not flags.get("images"):
            argv += ["--images", partial(sources.exportScans, self.results)]
        if kind in ("asymmetry", "array") and not flags.get("shapes"):
            argv += self._shapeArguments()
        return argv

    def _newSubjects(self) -> list[Path]:
        """The result folders of the last fitted and completed subjects."""
        taken, fitted = set(self.model.names), []
        for each in Finding.ofNewSubjects():
            names = {row["subject"] for row in each.values["fitted"]}
            # Skip a finding whose subjects are all in the model or in an earlier finding.
            fitted += [each.files] * (not names <= taken)
            taken |= names
        return fitted

    def _shapeArguments(self) -> list[object]:
        """Where the inputs are, which the child's copy of the model does not say."""
        owners = [self.results, *Finding.ofNewSubjects()]
        folders = [f"--shapes={each}" for each in sources.inputFolders(self.model, owners)]
        return [*folders, "--shapes", partial(sources.exportInputs, owners)]

    def _analyse(
        self,
        command: str,
        *argv: object,
        inputs: CohortExport | None = None,
        scans: Mapping[str, Node] | None = None,
        scanFiles: Sequence[Path] = (),
        covering: Sequence[Node] = (),
        out: PathName | None = None,
        **flags: Any,
    ) -> Job:
        """Start a command whose result becomes a `Finding`. The rest is as for `start`.

        Args:
            scans, scanFiles: the scans being segmented, as nodes by subject name and as files.
            covering: nodes other than `inputs` that may hide the result, for Hide inputs.
        """
        given, spec = inputs, COMMANDS[command]
        key = spec.takesModel and self.results.key

        def show(folder: Path) -> Steps:
            if key:
                self._checkModel(key, spec.title)
            finding = yield from _openFinding(command, folder, scans or {}, scanFiles)
            nodes = [each.input.node for each in given.entries if each.input] if given else covering
            for number, node in enumerate(nodes):
                finding.dataNode.SetNodeReferenceID(f"input.{number}", node.GetID())
            if given and spec.givesSubjects:
                sources.linkNew(finding, given.entries, given.segments)
            return finding

        # The panel's Report button offers the packages, so the command need not ask for them.
        if not desktop.isInstalled(packages.FOR_REPORTS):
            flags["no_report"] = True
        argv = (*argv, *flagArguments(flags))
        return self.start(command, *argv, inputs=given, out=out, then=show)


def _markFiles(marks: Any) -> tuple[list[object], list[Node]]:
    """The arguments for one or several paths and nodes, and the nodes among them."""
    given = list(marks) if isinstance(marks, list | tuple) else [marks]
    nodes = [each for each in given if not isPath(each)]
    stems = unique_names([node.GetName() for node in nodes], [Path()] * len(nodes))
    paths = [absolute(each) for each in given if isPath(each)]
    return [*paths, *map(fileArgument, nodes, stems)], nodes


def _openFinding(
    command: str, folder: Path, scans: Mapping[str, Node], files: Sequence[Path]
) -> Steps:
    """Load a result folder into the scene. It yields after each scan, since large ones are slow."""
    segmentations = []
    isSegmentation = command in COMMANDS and COMMANDS[command].scanArgument
    for node in segments.made(folder, scans) if isSegmentation else ():
        segmentations.append(node)
        yield
    finding = Finding.replace(command, folder)
    if segmentations:
        segments.link(finding, segmentations, folder, files)
    drawing.listViews(finding)
    drawing.show(finding, 0)
    return finding
