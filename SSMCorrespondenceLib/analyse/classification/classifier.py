"""A trained classifier and its file. It holds no subject's data, and needs only numpy."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...errors import InputError, Problem
from ...io.storage.archive import read_archive, write_archive
from ...io.storage.schema import (
    LARGEST,
    Arrays,
    checking,
    ensure,
    entries,
    list_of,
    number,
    one_of,
    text,
)
from ...model.file_parts import read_cells, read_grouping, store_cells, store_grouping
from ...model.grouping import Grouping
from ...model.handedness import is_reflection
from ...model.procrustes import rms_distance
from ...shapes import Array, Cells
from ...shapes.length_units import LENGTH_UNITS, MILLIMETRES

FILE_NAME = "classifier.ssmc"
REGRESSION = "regression"
_KIND, _VERSION = "shape classifier", 3
# In multiples of `reach_mm`, the distances beyond which a subject is marked unusual, and refused.
_UNUSUAL, _REFUSED = 1.25, 3.0
_FIT_IT = "Bring it into correspondence with `fit`, on the model that was classified."
_PERFORMANCE = entries(
    dict.fromkeys(("value", "low", "high", "chance"), number()), {"p_value": number(0)}
)
_MANIFEST = entries(
    {
        "target": text,
        "classes": list_of(text),
        "method": one_of("logistic", "lda", "svm", REGRESSION),
        "alignment": one_of("similarity", "rigid"),
        "reach_mm": number(0),
    },
    {"unit": one_of(*LENGTH_UNITS), "performance": _PERFORMANCE},
)
_VISITS = entries({"block": text, "column": text, "names": list_of(text)})


class VisitColumns(NamedTuple):
    """The table's columns that name the patient and the visit, and the V visits that are needed."""

    block: str
    column: str
    names: tuple[str, ...]


class Performance(NamedTuple):
    """The held-out balanced accuracy or, for a number, the mean absolute error.

    `low` and `high` bound its 95% interval. `chance` is what guessing gives, and `p_value` tests
    whether the classifier does better.
    """

    value: float
    low: float
    high: float
    chance: float
    p_value: float | None = None

    @property
    def known(self) -> dict[str, float]:
        return {name: each for name, each in self._asdict().items() if each is not None}


@dataclass(frozen=True, eq=False)
class Prediction:
    """The class of one subject, or its number. With several visits, the shape is the most unusual.

    Attributes:
        label: the class with the highest of the `scores`; or the number, as text.
        scores: (K,) the classes' decision values; or the number alone.
        probabilities: (K,) if the classes were equally common; NaN for an SVM, which gives none.
        aligned: (N, 3) the subject in the model's frame, in LPS mm.
        distance_mm: root-mean-square, from the mean shape.
        unusual: whether it lies well beyond every training subject.
    """

    label: str
    scores: Array
    probabilities: Array
    aligned: Array
    distance_mm: float
    unusual: bool


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """A linear classifier of shapes in the model's frame, in LPS mm.

    The score of each class is its `weights` (K, N, 3) times the shape's offset from `mean` (N, 3),
    plus its entry in `intercepts` (K,).

    `reach_mm` is the greatest distance of a training subject from the mean. `grouping` and
    `unit` are the model's. A classifier with `visits` takes V shapes of one patient, and has
    (K, V × N, 3) weights. One that predicts a number has no `classes`, and its one score is that
    number. `performance` is that of its cross-validation, if that is known.
    """

    target: str
    classes: tuple[str, ...]
    method: str
    alignment: str
    reach_mm: float
    mean: Array
    weights: Array
    intercepts: Array
    cells: Cells
    grouping: Grouping | None = None
    visits: VisitColumns | None = None
    unit: str = MILLIMETRES
    performance: Performance | None = None

    def __repr__(self) -> str:
        return f"<Classifier of {self.target}: {', '.join(self.classes) or 'a number'}>"

    def count_problem(self, points: Array, name: str) -> Problem | None:
        """What to report if a subject's (N, 3) points are not as many as the model's."""
        if points.shape == self.mean.shape:
            return None
        cause = f"It has {len(points):,} points, but the classifier takes {len(self.mean):,}."
        return Problem(name, cause, _FIT_IT)

    def predict(self, points: ArrayLike, name: str = "points") -> Prediction:
        """Classify (N, 3) points that correspond to the model's, in any pose and of either side.

        A classifier with `visits` takes (V, N, 3) points, in the order of their names.
        """
        shapes = np.asarray(points, float)
        if self.visits and (shapes.ndim != 3 or len(shapes) != len(self.visits.names)):
            remedy = f"Give one for each of {', '.join(self.visits.names)}, in this order."
            raise InputError(name, "The classifier takes several shapes of a patient.", remedy)
        aligned = np.array([self._align(e, name) for e in (shapes if self.visits else [shapes])])
        distances = rms_distance(aligned - self.mean)
        scores = np.tensordot(self.weights, np.vstack(aligned - self.mean)) + self.intercepts
        return Prediction(
            self.classes[scores.argmax()] if self.classes else f"{scores[0]:.6g}",
            scores,
            probabilities(self.method, scores),
            aligned[distances.argmax()],
            float(distances.max()),
            bool(distances.max() > _UNUSUAL * self.reach_mm),
        )

    def _align(self, shape: Array, name: str) -> Array:
        if problem := self.count_problem(shape, name):
            raise InputError(*problem)
        if not (np.abs(shape) < LARGEST).all() or np.ptp(shape, axis=0).max() < 1 / LARGEST:
            raise InputError(name, "Its points are not finite, or they all coincide.", _FIT_IT)
        mirrored = is_reflection(shape, self.mean, self.grouping)
        aligned = align_to_mean(self.mean, shape, self.alignment, mirrored, self.grouping)
        distance = float(rms_distance(aligned - self.mean))
        if distance > _REFUSED * self.reach_mm:
            cause = (
                f"It lies {distance:.3g} {self.unit} from the mean, and no training subject lay "
                f"beyond {self.reach_mm:.3g}, so its points seem not to correspond to the model's."
            )
            raise InputError(name, cause, _FIT_IT)
        return aligned

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        manifest: dict[str, Any] = {
            "target": self.target,
            "classes": self.classes,
            "method": self.method,
            "alignment": self.alignment,
            "reach_mm": self.reach_mm,
        }
        arrays = {
            "mean": self.mean,
            "weights": self.weights,
            "intercepts": self.intercepts,
        }
        store_cells(manifest, arrays, self.cells)
        store_grouping(arrays, self.grouping)
        if self.visits:
            manifest["visits"] = self.visits._asdict()
        if self.unit != MILLIMETRES:
            manifest["unit"] = self.unit
        if self.performance:
            manifest["performance"] = self.performance.known
        # The file has the lowest version whose reader knows all that it holds.
        version = _VERSION if self.visits or not self.classes else 2 if self.grouping else 1
        write_archive(Path(path), _KIND, version, manifest, arrays, overwrite=overwrite)


def load_classifier(path: str | PathLike[str]) -> Classifier:
    """Open a saved classifier, or the one in a result folder of `classify`."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    as_stored, stored = read_archive(file, _KIND, _VERSION)
    with checking(file, "classifier", "Restore it from a copy, or train it again."):
        manifest = _MANIFEST(as_stored, "")
        classes = tuple(manifest["classes"])
        ensure(
            not classes
            if manifest["method"] == REGRESSION
            else len(set(classes)) == len(classes) > 1,
            "it does not name two or more distinct classes",
        )
        arrays = Arrays(stored, K=len(classes) or 1)
        mean, visits = arrays.shapes("mean"), None
        if "visits" in as_stored:
            given = _VISITS(as_stored["visits"], "visits")
            visits = VisitColumns(given["block"], given["column"], tuple(given["names"]))
            ensure(len(visits.names) > 1, "it does not name two or more visits")
        points = len(mean) * (len(visits.names) if visits else 1)
        return Classifier(
            target=manifest["target"],
            classes=classes,
            method=manifest["method"],
            alignment=manifest["alignment"],
            reach_mm=manifest["reach_mm"],
            mean=mean,
            weights=arrays.numbers("weights", "K", points, 3),
            intercepts=arrays.numbers("intercepts", "K"),
            cells=read_cells(as_stored, arrays),
            grouping=read_grouping(arrays, mean),
            visits=visits,
            unit=manifest.get("unit", MILLIMETRES),
            performance=Performance(**own) if (own := manifest.get("performance")) else None,
        )


def align_to_mean(
    mean: Array, points: Array, alignment: str, mirrored: bool, grouping: Grouping | None = None
) -> Array:
    """(N, 3) points aligned to the mean, alike for training and for new subjects."""
    grouping = grouping or Grouping.whole(len(mean))
    size = float(grouping.size(mean)) if alignment == "similarity" else None
    return grouping.pose(points, mean, size, mirrored)(points)


def probabilities(method: str, scores: Array) -> Array:
    """(..., K) probabilities from (..., K) decision values. A method without any gives NaN."""
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True) * (np.nan if method in ("svm", REGRESSION) else 1)
