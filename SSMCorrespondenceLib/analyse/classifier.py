"""A trained classifier and its file. It holds no subject's data, and needs only numpy."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry.similarity import Similarity
from ..io.archive import read_archive, write_archive
from ..model.handedness import is_reflection
from ..shapes import Array, Cells

FILE_NAME = "classifier.ssmc"
_KIND, _VERSION = "shape classifier", 1
_UNUSUAL, _FOREIGN = 1.25, 3.0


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
    """Scores an aligned shape by `weights` (K, N, 3) on its offset from `mean`, plus `intercepts`.

    `reach_mm` is the greatest distance of a training subject from the mean.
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

    def __repr__(self) -> str:
        return f"<Classifier of {self.target}: {', '.join(self.classes)}>"

    def predict(self, points: ArrayLike, name: str = "points") -> Prediction:
        """Classify (N, 3) points that correspond to the model's, in any pose and of either side."""
        shape = np.asarray(points, float)
        remedy = "Bring it into correspondence with `fit`, on the model that was classified."
        if shape.shape != self.mean.shape:
            cause = f"It has {len(shape):,} points, but the classifier takes {len(self.mean):,}."
            raise InputError(name, cause, remedy)
        if not np.isfinite(shape).all() or not np.ptp(shape, axis=0).any():
            raise InputError(name, "Its points are not finite, or they all coincide.", remedy)
        aligned = onto(self.mean, shape, self.alignment, is_reflection(shape, self.mean))
        distance = float(rms_distance(aligned - self.mean))
        if distance > _FOREIGN * self.reach_mm:
            cause = (
                f"It lies {distance:.3g} mm from the mean, and no training subject lay beyond "
                f"{self.reach_mm:.3g} mm, so its points seem not to correspond to the model's."
            )
            raise InputError(name, cause, remedy)
        scores = np.tensordot(self.weights, aligned - self.mean) + self.intercepts
        label, unusual = self.classes[scores.argmax()], distance > _UNUSUAL * self.reach_mm
        chances = probabilities(self.method, scores)
        return Prediction(label, scores, chances, aligned, distance, unusual)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        values = {**vars(self), **vars(self.cells)}
        del values["cells"]
        arrays = {name: each for name, each in values.items() if isinstance(each, np.ndarray)}
        manifest = {name: each for name, each in values.items() if name not in arrays}
        write_archive(Path(path), _KIND, _VERSION, manifest, arrays, overwrite=overwrite)


def load_classifier(path: str | PathLike[str]) -> Classifier:
    """Open a saved classifier, or the one in a result folder of `classify`."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    manifest, arrays = read_archive(file, _KIND, _VERSION)
    try:
        return Classifier(
            manifest["target"],
            tuple(manifest["classes"]),
            manifest["method"],
            manifest["alignment"],
            manifest["reach_mm"],
            arrays["mean"],
            arrays["weights"],
            arrays["intercepts"],
            Cells(arrays["triangles"], arrays["lines"]),
        )
    except (KeyError, TypeError) as error:
        cause = f"The classifier is incomplete ({error})."
        raise InputError(file, cause, "Restore it from a copy, or train it again.") from error


def onto(mean: Array, points: Array, alignment: str, mirrored: bool) -> Array:
    """(N, 3) points aligned to the mean, alike for training and for new subjects."""
    scaling = alignment == "similarity"
    return Similarity.between(points, mean, scaling=scaling, mirrored=mirrored)(points)


def rms_distance(offsets: Array) -> Array:
    """(...,) root-mean-square length of (..., N, 3) offsets."""
    return np.sqrt((offsets**2).sum(-1).mean(-1))


def probabilities(method: str, scores: Array) -> Array:
    """(..., K) from decision values; NaN for an SVM."""
    odds = np.exp(scores - scores.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True) * (np.nan if method == "svm" else 1)
