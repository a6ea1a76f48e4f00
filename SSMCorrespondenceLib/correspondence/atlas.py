"""A cohort's correspondence, frozen so that further subjects can join it one at a time."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from ..options import BASELINES, Options
from ..preprocess.surface.feature_mesh import CURVATURE, FeatureMesh
from ..shapes import Array, Cells
from ..shapes.channels import POSITION
from .anatomy import FeatureVariance, likeness_term
from .descent import COVERING, Level, descend
from .frozen import frozen_modes, frozen_shape_term
from .objectives import OBJECTIVES
from .optimiser import Cost
from .surface.sliding import SurfacePoints
from .surface.surfaces import firmness
from .surface.template import TemplateMesh
from .terms import Alignment

_ALONE = (Level(0, 10, 0.3), Level(2, 20, 0.2), Level(3, 20, 0.2), *COVERING, Level(3, 15, 0.05))


@dataclass(frozen=True, eq=False)
class Atlas:
    """The cost as one more subject would feel it, at unit size. Every field is a plain array.

    Attributes:
        mean: (N, C) values.
        cells: (T, 3).
        parts: (N,).
        rest: (T, 4); see `Strain.rest_shape`.
        firmness: () the weight of the strain.
        precisions: (N, C); see `FeatureVariance.precisions`.
        modes, stiffness: see `frozen_modes`.
        anchors: (K, 3) the mean of the user's landmarks; K may be 0.
    """

    mean: Array
    cells: Array
    parts: Array
    rest: Array
    firmness: Array
    precisions: Array
    modes: Array
    stiffness: Array
    anchors: Array

    @classmethod
    def of(
        cls, values: Array, cells: Array, parts: Array, options: Options, guides: Array | None
    ) -> Atlas:
        """From (S, N, C) optimised values and (S, K, 3) guides."""
        alignment = Alignment(values)
        aligned = alignment(values)
        mean = aligned.mean(0)
        template_mesh = TemplateMesh(mean[:, POSITION], cells)
        anatomy = FeatureVariance.of_directions(aligned, Cells(cells).edges, options.anatomy)
        precisions = anatomy.precisions(aligned).astype(mean.dtype)
        if options.curvature_cost:
            precisions[:, CURVATURE] += options.curvature_cost / len(mean)
        rows = template_mesh.residuals(mean, options.appearance)(aligned)
        return cls(
            mean,
            cells,
            parts,
            template_mesh.strain.rest_shape(aligned),
            np.array(firmness(aligned)),
            precisions,
            *frozen_modes(OBJECTIVES.get(options.method, OBJECTIVES["blend"]), rows),
            np.empty((0, 3)) if guides is None else np.nanmean(alignment.centred(guides), 0),
        )

    def arrays(self) -> dict[str, Array]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Atlas:
        return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    @cached_property
    def template_mesh(self) -> TemplateMesh:
        return TemplateMesh(self.mean[:, POSITION].copy(), self.cells)

    @cached_property
    def template(self) -> FeatureMesh:
        anchors = self.anchors if len(self.anchors) else None
        return FeatureMesh.template(self.mean, self.cells, self.parts, anchors)

    def slide(
        self, placement: SurfacePoints, guides: Array | None, options: Options
    ) -> SurfacePoints:
        """Optimise one subject's landmarks. `guides` are its own (K, 3) landmarks, if any."""
        if options.method in BASELINES:
            return placement
        template_mesh = self.template_mesh
        residuals = template_mesh.residuals(self.mean, options.appearance)
        likeness = [
            frozen_shape_term(residuals, template_mesh.mean, self.modes, self.stiffness),
            likeness_term(self.mean, self.precisions),
        ]

        def cost_at(current: SurfacePoints, level: Level) -> Cost:
            alignment = Alignment(current.values, template_mesh.mean)
            terms = [
                *likeness,
                *template_mesh.guards(self.rest, level.softness, float(self.firmness)),
            ]
            if guides is not None and len(self.anchors):
                terms.append(
                    template_mesh.guide(self.anchors, alignment.as_terms_see(guides[None]))
                )
            return alignment.cost(terms)

        return descend(placement, template_mesh, _ALONE, cost_at, tolerance=3e-3)
