"""Independent modes: the leading principal modes, remixed so that their scores are independent."""

from __future__ import annotations

from os import PathLike

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry.similarity import kabsch
from ..shapes import Array
from .shape_model import ShapeModel

VARIANCE_KEPT = 0.98
# With fewer subjects per component than this, a component merely singles out one subject.
_SUBJECTS_PER_MODE = 4
_MOST_MODES = 30
_MOST_ROUNDS = 500


class IndependentModel(ShapeModel):
    """A model whose modes have unit length, but are not at right angles to one another."""

    def coefficients(self, points: ArrayLike) -> Array:
        offsets = self._corresponding(points) - self.mean
        duals = np.linalg.pinv(self.modes.reshape(self.rank, self.mean.size))
        return offsets.reshape(*offsets.shape[:-2], -1) @ duals / np.sqrt(self.variances)

    def posterior(self, numbers: ArrayLike, points: ArrayLike, noise: ArrayLike) -> ShapeModel:
        """As for any model. The result has principal modes, since conditioning mixes these."""
        steps = self.scaled_modes().reshape(self.rank, self.mean.size)
        _, spreads, axes = np.linalg.svd(steps, full_matrices=False)
        modes, same = axes.reshape(self.modes.shape), (self.cells, self.alignment, (), self.record)
        principal = ShapeModel(self.mean, modes, spreads**2, *same, grouping=self.grouping)
        return principal.posterior(numbers, points, noise)

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        cause = "A model file holds principal modes only."
        raise InputError(path, cause, "Save the model that these modes came from.")


def independent_modes(model: ShapeModel, count: int | None = None) -> IndependentModel:
    """The same model with ICA modes, the one that holds most variance first.

    They span the first `count` principal modes. By default those are the modes that hold 98% of the
    variance, but at most one for every four subjects. Coefficients are still in standard
    deviations.
    """
    if count is None:
        supported = max(len(model.distinct) // _SUBJECTS_PER_MODE, 2)
        count = min(leading_modes(model), supported, _MOST_MODES)
    if not 0 <= count <= model.rank:
        raise InputError("count", f"{count} is out of range.", f"Give 0 to {model.rank}.")
    steps = model.scaled_modes(count).reshape(count, model.mean.size)
    if count > 1 and model.members:
        steps = _unmixing(model.scores[model.distinct, :count]).T @ steps
    variances = (steps**2).sum(1)
    signs = np.sign(np.take_along_axis(steps, np.abs(steps).argmax(1)[:, None], 1))
    modes = (steps * signs / np.sqrt(variances)[:, None]).reshape(count, *model.mean.shape)
    order = np.argsort(-variances, kind="stable")
    same = model.cells, model.alignment, model.members, model.record, model.attachments
    return IndependentModel(
        model.mean, modes[order], variances[order], *same, model.grouping, model.region
    )


def has_independent_modes(model: ShapeModel) -> bool:
    """Whether there are enough subjects and modes for ICA to be worth showing."""
    return leading_modes(model) > 1 and len(model.distinct) >= 2 * _SUBJECTS_PER_MODE


def leading_modes(model: ShapeModel) -> int:
    """How many of the first modes hold 98% of the variance."""
    before = model.variances.cumsum() - model.variances
    return int((before < VARIANCE_KEPT * model.variances.sum()).sum())


def _unmixing(scores: Array) -> Array:
    """The (M, M) rotation that makes whitened (S, M) scores least Gaussian: symmetric FastICA.

    Starting from the principal modes makes the result repeatable. Half steps keep the iteration
    from cycling, as it otherwise does on the few samples of a cohort.
    """
    rotation = np.eye(scores.shape[1])
    for _ in range(_MOST_ROUNDS):
        squashed = np.tanh(scores @ rotation)
        target = scores.T @ squashed / len(scores) - rotation * (1 - squashed**2).mean(0)
        target = kabsch(target * np.sign((target * rotation).sum(0)))
        previous, rotation = rotation, kabsch(rotation + target)
        if np.abs(rotation - previous).max() < 1e-7:
            break
    return rotation
