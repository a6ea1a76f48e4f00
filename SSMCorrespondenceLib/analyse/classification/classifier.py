"""A trained classifier and its file. It holds no subject's data, and needs only numpy."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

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

FILE_NAME = "classifier.ssmc"
_KIND, _VERSION = "shape classifier", 2
# In multiples of `reach_mm`, the distances beyond which a subject is marked unusual, and refused.
_UNUSUAL, _REFUSED = 1.25, 3.0
_FIT_IT = "Bring it into correspondence with `fit`, on the model that was classified."
_MANIFEST = entries(
    {
        "target": text,
        "classes": list_of(text),
        "method": one_of("logistic", "lda", "svm"),
        "alignment": one_of("similarity", "rigid"),
        "reach_mm": number(0),
    }
)


@dataclass(frozen=True, eq=False)
class Prediction:
    """The class of one subject.

    Attributes:
        label: the class with the highest of the `scores`.
        scores: (K,) the classes' decision values.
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

    `reach_mm` is the greatest distance of a training subject from the mean. `grouping` is the
    model's.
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

    def __repr__(self) -> str:
        return f"<Classifier of {self.target}: {', '.join(self.classes)}>"

    def count_problem(self, points: Array, name: str) -> Problem | None:
        """What to report if a subject's (N, 3) points are not as many as the model's."""
        if points.shape == self.mean.shape:
            return None
        cause = f"It has {len(points):,} points, but the classifier takes {len(self.mean):,}."
        return Problem(name, cause, _FIT_IT)

    def predict(self, points: ArrayLike, name: str = "points") -> Prediction:
        """Classify (N, 3) points that correspond to the model's, in any pose and of either side."""
        shape = np.asarray(points, float)
        if problem := self.count_problem(shape, name):
            raise InputError(*problem)
        if not (np.abs(shape) < LARGEST).all() or np.ptp(shape, axis=0).max() < 1 / LARGEST:
            raise InputError(name, "Its points are not finite, or they all coincide.", _FIT_IT)
        mirrored = is_reflection(shape, self.mean, self.grouping)
        aligned = align_to_mean(self.mean, shape, self.alignment, mirrored, self.grouping)
        distance = float(rms_distance(aligned - self.mean))
        if distance > _REFUSED * self.reach_mm:
            cause = (
                f"It lies {distance:.3g} mm from the mean, and no training subject lay beyond "
                f"{self.reach_mm:.3g} mm, so its points seem not to correspond to the model's."
            )
            raise InputError(name, cause, _FIT_IT)
        scores = np.tensordot(self.weights, aligned - self.mean) + self.intercepts
        label, unusual = self.classes[scores.argmax()], distance > _UNUSUAL * self.reach_mm
        class_probabilities = probabilities(self.method, scores)
        return Prediction(label, scores, class_probabilities, aligned, distance, unusual)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        manifest = {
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
        # A reader of version 1 would ignore the grouping, and then align subjects wrongly.
        version = _VERSION if self.grouping else 1
        write_archive(Path(path), _KIND, version, manifest, arrays, overwrite=overwrite)


def load_classifier(path: str | PathLike[str]) -> Classifier:
    """Open a saved classifier, or the one in a result folder of `classify`."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    as_stored, stored = read_archive(file, _KIND, _VERSION)
    with checking(file, "classifier", "Restore it from a copy, or train it again."):
        manifest = _MANIFEST(as_stored, "")
        classes = tuple(manifest["classes"])
        ensure(
            len(set(classes)) == len(classes) > 1, "it does not name two or more distinct classes"
        )
        arrays = Arrays(stored, K=len(classes))
        mean = arrays.shapes("mean")
        return Classifier(
            target=manifest["target"],
            classes=classes,
            method=manifest["method"],
            alignment=manifest["alignment"],
            reach_mm=manifest["reach_mm"],
            mean=mean,
            weights=arrays.numbers("weights", "K", "N", 3),
            intercepts=arrays.numbers("intercepts", "K"),
            cells=read_cells(as_stored, arrays),
            grouping=read_grouping(arrays, mean),
        )


def align_to_mean(
    mean: Array, points: Array, alignment: str, mirrored: bool, grouping: Grouping | None = None
) -> Array:
    """(N, 3) points aligned to the mean, alike for training and for new subjects."""
    grouping = grouping or Grouping.whole(len(mean))
    size = float(grouping.size(mean)) if alignment == "similarity" else None
    return grouping.pose(points, mean, size, mirrored)(points)


def probabilities(method: str, scores: Array) -> Array:
    """(..., K) class probabilities from (..., K) decision values. An SVM gives NaN."""
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True) * (np.nan if method == "svm" else 1)
