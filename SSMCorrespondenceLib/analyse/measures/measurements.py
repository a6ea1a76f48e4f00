"""The user's measurements: defined once, and built on any subject or any shape of the model."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError
from ...geometry.measures import lengths
from ...geometry.similarity import Similarity
from ...io.names import listing
from ...io.storage.archive import read_archive, write_archive
from ...model import ShapeModel
from ...shapes import Array, Cells
from .constructions import FUNCTIONS, Construction, Setting, UnsuitableError, region, reversed_axis
from .formulas import Formula
from .marks import Marked, Marks

_KIND = "set of measurements"
_REGION_FUNCTIONS = {"inside": False, "outside": True}


@dataclass(frozen=True, eq=False)
class _Call:
    """A function of earlier steps. "-" reverses an axis."""

    function: str
    arguments: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Measurements:
    """Formulas on P marked points, and how those points move with the modes of a model.

    Attributes:
        formulas: by name, in order.
        mean: (P, 3) the marks on the mean, in the model's frame.
        slopes: (M, P, 3) mm that they move for one standard deviation of each mode.
    """

    formulas: Mapping[str, Formula]
    mean: Array
    slopes: Array
    _steps: tuple[Marked | _Call, ...]
    _named: Mapping[str, int]
    _on_mean: tuple[Construction, ...]

    @classmethod
    def of(cls, formulas: Mapping[str, Formula], marks: Marks) -> Measurements:
        """Look up what the formulas name. The `marks` gain the points of any regions."""
        plan = _Plan(marks)
        for name, formula in formulas.items():
            plan.define(name, formula)
        mean, slopes = _regressed(marks.model, marks.points[: len(marks.model.members)])
        on_mean: list[Construction] = []
        try:
            on_mean.extend(_built(plan.steps, mean, None, False))
        except UnsuitableError as error:
            name = next(name for name, step in plan.named.items() if step >= len(on_mean))
            raise InputError(f"{name} = {formulas[name]}", str(error), "Correct it.") from error
        return cls(formulas, mean, slopes, tuple(plan.steps), plan.named, tuple(on_mean))

    def save(self, path: Path) -> None:
        """Write them for a viewer, which can then build them on any shape without the subjects."""
        arrays, steps = {"mean": self.mean, "slopes": self.slopes.astype(np.float32)}, []
        for at, step in enumerate(self._steps):
            if isinstance(step, _Call):
                steps.append(asdict(step))
                continue
            steps.append({"name": step.name})
            arrays[f"numbers_{at}"] = step.numbers
            if step.cells:
                arrays |= {f"triangles_{at}": step.cells.triangles, f"lines_{at}": step.cells.lines}
        write_archive(path, _KIND, 1, {"steps": steps, "named": self._named}, arrays)

    @classmethod
    def load(cls, path: Path) -> Measurements:
        """What `save` wrote, which is all but the text of the formulas."""
        manifest, arrays = read_archive(path, _KIND, 1)
        steps: list[Marked | _Call] = []
        for at, step in enumerate(manifest["steps"]):
            joins: list[Any] = [
                arrays[e] for e in (f"triangles_{at}", f"lines_{at}") if e in arrays
            ]
            steps.append(
                _Call(step["function"], tuple(step["arguments"]))
                if "function" in step
                else Marked(arrays[f"numbers_{at}"], Cells(*joins) if joins else None, step["name"])
            )
        on_mean = tuple(_built(steps, arrays["mean"], None, False))
        return cls({}, arrays["mean"], arrays["slopes"], tuple(steps), manifest["named"], on_mean)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._named)

    @property
    def regions(self) -> dict[str, Construction]:
        """Each region that the formulas use, on the mean, by the marks that it was made from."""
        pairs = zip(self._steps, self._on_mean, strict=True)
        return {step.name: own for step, own in pairs if isinstance(step, Marked) and step.cells}

    def on(self, points: Array, mirrored: bool = False) -> dict[str, Construction]:
        """Each measurement by name, from the (P, 3) marks on one subject."""
        built = list(_built(self._steps, points, self._on_mean, mirrored))
        return {name: built[step] for name, step in self._named.items()}

    def at(self, coefficients: ArrayLike = ()) -> dict[str, Construction]:
        """Each measurement by name, on the model's shape at (m,) coefficients."""
        weights = np.atleast_1d(np.asarray(coefficients, float))
        slopes = self.slopes[: len(weights)]
        return self.on(self.mean + np.tensordot(weights.astype(slopes.dtype), slopes, 1))


def measured_columns(
    shapes: Sequence[Mapping[str, Construction]], taken: Collection[str] = ()
) -> dict[str, Array]:
    """(S,) values by heading, from the measurements on S shapes. No heading may be `taken`."""
    columns = {}
    for name, first in shapes[0].items():
        for ending in first.values:
            heading = name if name.endswith(f"_{ending}") else f"{name}_{ending}"
            if heading in columns or heading in taken:
                cause = f"Another measure already has the heading {heading}."
                raise InputError(name, cause, "Choose another name.")
            columns[heading] = np.array([each[name].values[ending] for each in shapes])
    return columns


class _Plan:
    """Turns formulas into steps, each of which is marks or a function of earlier steps."""

    def __init__(self, marks: Marks) -> None:
        self.marks = marks
        self.steps: list[Marked | _Call] = []
        self.named: dict[str, int] = {}

    def define(self, name: str, formula: Formula) -> None:
        self.named[name] = self._step(formula, f"{name} = {formula}")

    def _step(self, formula: Formula, line: str) -> int:
        word, function = formula.word, formula.word.casefold()
        step: Marked | _Call | None = None
        if not formula.arguments:
            if word in self.named:
                return self.named[word]
            is_reversed = word.startswith("-") and word[1:].strip() in self.named
            step = None if is_reversed else self.marks.find(word)
        elif function in _REGION_FUNCTIONS:
            step = self.marks.region(list(map(str, formula.arguments)), _REGION_FUNCTIONS[function])
        elif function in FUNCTIONS:
            step = _Call(function, tuple(self._step(each, line) for each in formula.arguments))
        if not step and word.startswith("-"):
            step = _Call("-", (self._step(Formula(word[1:].strip(), formula.arguments), line),))
        if not step:
            raise self._unknown(formula, line)
        self.steps.append(step)
        return len(self.steps) - 1

    def _unknown(self, formula: Formula, line: str) -> InputError:
        if formula.arguments:
            what, known = "function", [*FUNCTIONS, *_REGION_FUNCTIONS]
        else:
            what, known = "mark or earlier measurement", [*self.named, *self.marks.names]
        close = get_close_matches(formula.word, known, n=1)
        remedy = f'Did you mean "{close[0]}"? ' if close else ""
        cause = f'There is no {what} named "{formula.word}".'
        return InputError(line, cause, f"{remedy}Use one of: {listing(known, 12)}.")


def _built(
    steps: Sequence[Marked | _Call],
    points: Array,
    on_mean: Sequence[Construction] | None,
    mirrored: bool,
) -> Iterator[Construction]:
    built: list[Construction] = []
    for step in steps:
        if isinstance(step, Marked):
            own = points[step.numbers]
            built.append(region(own, step.cells) if step.cells else Construction("points", own))
        elif step.function == "-":
            built.append(reversed_axis(built[step.arguments[0]]))
        else:
            setting = Setting([on_mean[at] for at in step.arguments] if on_mean else None, mirrored)
            built.append(FUNCTIONS[step.function]([built[at] for at in step.arguments], setting))
        yield built[-1]


def _regressed(model: ShapeModel, points: Array) -> tuple[Array, Array]:
    """The (P, 3) mean of the members' (S, P, 3) marks once aligned, and their (M, P, 3) slopes.

    The marks lie on the subjects' own surfaces, so these keep detail that the model's mesh lacks.
    """
    aligned = np.empty((len(model.counted), *points.shape[1:]))
    for row, at in zip(aligned, model.counted, strict=True):
        member = model.members[at]
        pose = model.pose(member.points, member.mirrored)
        if isinstance(pose, Similarity):
            row[:] = pose(points[at])
            continue
        if at == model.counted[0]:
            groups = pose.groups[lengths(points[at][:, None] - member.points).argmin(1)]
        for number, part in enumerate(pose.parts):
            row[groups == number] = part(points[at][groups == number])
    mean, inverse = aligned.mean(0), np.linalg.pinv(model.scores[model.counted])
    return mean, np.tensordot(inverse, aligned - mean, 1)
