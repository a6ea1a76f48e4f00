"""The mesh that is warped onto each subject, and where the working points lie on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...geometry.walker import BarycentricPoints
from ...preprocess.surface.feature_mesh import FeatureMesh, vertex_features
from ...shapes import Array
from .registration import Warp


@dataclass(frozen=True, eq=False)
class Skin:
    """A manifold `mesh` of the mean shape at unit size, and the points' `locations` on it.

    That of an `intricate` cohort is finer than the points.
    """

    mesh: FeatureMesh
    locations: BarycentricPoints
    intricate: bool = True

    @classmethod
    def of(cls, template: FeatureMesh) -> Skin:
        """The mesh of the working points themselves."""
        numbers = np.arange(len(template.values))
        return cls(template, BarycentricPoints.at_vertices(template.triangles, numbers), False)

    @cached_property
    def warp(self) -> Warp:
        return Warp(self.mesh, intricate=self.intricate)

    def arrays(self) -> dict[str, Array]:
        """For the model file."""
        mesh, locations = self.mesh, self.locations
        return {
            "skin/vertices": mesh.vertices,
            "skin/cells": mesh.triangles,
            "skin/parts": mesh.parts,
            "skin/point_cells": locations.triangle,
            "skin/point_weights": locations.weights,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], landmarks: Array | None) -> Skin:
        cells = arrays["skin/cells"]
        values = vertex_features(arrays["skin/vertices"], cells)
        return cls(
            FeatureMesh.template(values, cells, arrays["skin/parts"], landmarks),
            BarycentricPoints(arrays["skin/point_cells"], arrays["skin/point_weights"]),
        )
