"""What a classifier learns from, and how its weights become a classifier of new shapes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...model.procrustes import rms_distance
from ...shapes import Array
from ..statistics.response import Response
from .classifier import Classifier, VisitColumns, align_to_mean


@dataclass(frozen=True, eq=False)
class Features:
    """The (R, V × N, D) `values` of a `response` at V visits, and the same as short (R, M) `rows`.

    `rows @ basis` gives the values back. The basis spans every subject exactly, so it passes
    nothing from held-out subjects to a fold's training. `reach_mm` is the greatest distance of a
    shape from the mean, and None for a map.
    """

    response: Response
    values: Array
    rows: Array
    basis: Array
    reach_mm: float | None

    @classmethod
    def of(cls, response: Response) -> Features:
        model, reach = response.model, None
        if response.choice is None:
            alignment = _alignment(response)
            shapes = [
                align_to_mean(model.mean, each.points, alignment, each.mirrored, model.grouping)
                for each in response.request.members
            ]
            offsets = np.array(shapes) - model.mean
            values, reach = response.study.rows(offsets), float(rms_distance(offsets).max())
        else:
            values = response.main.values
        basis, rows = (each.T for each in np.linalg.qr(values.reshape(len(values), -1).T))
        return cls(response, values, rows, basis, reach)

    def classifier(self, method: str, weights: Array, intercepts: Array) -> Classifier | None:
        """From (K, M) `weights` on the rows. None if a new subject's points would not be enough."""
        study, model = self.response.study, self.response.model
        visits, columns = study.visits, None
        if self.reach_mm is None or (visits and not visits.variable.groups):
            return None
        on_points = (weights @ self.basis).reshape(len(weights), -1, 3)
        if visits:
            columns = VisitColumns(visits.block, visits.variable.name, visits.variable.groups)
            on_points = np.hstack([-on_points, on_points]) if visits.is_change else on_points
        return Classifier(
            study.variable.name,
            study.variable.groups,
            method,
            _alignment(self.response),
            self.reach_mm,
            model.mean,
            on_points,
            intercepts,
            model.cells,
            model.grouping,
            columns,
            model.unit,
        )

    def patterns(self, scores: Array) -> Array:
        """(K, V × N, D) the regression of the values on each of the (R, K) `scores`, in SD.

        A classifier's weights also serve to cancel noise, so they would not show how the classes
        differ.
        """
        centred = scores - scores.mean(0)
        standard = centred / np.maximum(centred.std(0), np.finfo(float).tiny)
        return np.tensordot(standard.T, self.values, 1) / len(scores)


def _alignment(response: Response) -> str:
    return "rigid" if response.request.keeps_size else "similarity"
