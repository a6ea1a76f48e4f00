"""What a model's sliders can move: principal modes, independent modes or appearance."""

from __future__ import annotations

import numpy as np

from ...model import ShapeModel
from ...model.appearance import appearance_of, has_appearance
from ...model.ica import has_independent_modes, independent_modes
from ...shapes import Array
from .appearance import appearance_arrays
from .display import REACH, Displacements, rounded_up

DEPTHS = ("inside", "boundary", "outside")


def kinds_of(model: ShapeModel) -> list[str]:
    """The kinds that `variation` takes for this model."""
    return ["pca", *["ica"] * has_independent_modes(model), *DEPTHS * has_appearance(model)]


def variation(model: ShapeModel, kind: str) -> ShapeVariation | AppearanceVariation:
    if kind in DEPTHS:
        return AppearanceVariation(model, kind)
    return ShapeVariation(independent_modes(model) if kind == "ica" else model)


class ShapeVariation(Displacements):
    """Modes of shape, coloured by mm along the mean's outward normals."""

    def __init__(self, model: ShapeModel) -> None:
        super().__init__(model)
        self.shares = model.variance_shares

    def at(self, coefficients: Array) -> tuple[Array, Array]:
        """The (S, N, 3) shapes at (S, m) coefficients, and the (S, N) values that colour them."""
        shapes = self._model.instance(coefficients)
        return shapes, self.signed(shapes)


class AppearanceVariation:
    """Modes of normalised intensity at one of `DEPTHS`, on the mean shape."""

    def __init__(self, model: ShapeModel, depth: str) -> None:
        appearance = appearance_of(model)
        self.shares, self._shape = appearance.shares, model.mean
        self._mean = appearance_arrays(appearance.mean, appearance)[depth]
        self._steps = appearance_arrays(appearance.modes.transpose(1, 2, 0), appearance)[depth].T

    def at(self, coefficients: Array) -> tuple[Array, Array]:
        values = self._mean + coefficients @ self._steps[: coefficients.shape[1]]
        return np.repeat(self._shape[None], len(values), 0), values

    def limit(self, coefficients: Array) -> float:
        """One scale for every mode, so that intensities can be compared between them."""
        return rounded_up((np.abs(self._mean) + REACH * np.abs(self._steps[:1]).sum(0)).max())
