"""A map of each subject, and for a change or an asymmetry, the part that all subjects share."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...geometry.form import Form
from ...io.tables.memory import TableLike
from ...model import ShapeModel
from ...progress import Progress, silent
from ...shapes import Array
from ..maps.named import MapChoice
from ..maps.tuning import ASYMMETRY_RESOLUTION
from .design import Design
from .permutation import check_permutations
from .point_tests import Permutations, PointTest, combined_p, permute
from .response import Response, plan_response
from .study import FEWEST_IN_GROUP


@dataclass(frozen=True, eq=False)
class SharedPart:
    """The mean of a difference against its variation among `count` independent subjects.

    For asymmetry, these are directional and fluctuating asymmetry.

    Attributes:
        mean_rms, individual_rms: over the shape, the size of the mean and the SD about it.
        p_global: for a mean other than zero, anywhere.
    """

    count: int
    mean_rms: float
    individual_rms: float
    p_global: float
    points: PointTest

    @property
    def f(self) -> float:
        """The F of a Procrustes ANOVA: side against individual × side."""
        return self.count * self.mean_rms**2 / max(self.individual_rms**2, np.finfo(float).tiny)


@dataclass(frozen=True, eq=False, repr=False)
class SubjectMaps:
    """The result of `subject_maps`: a map for each of R subjects, or patients."""

    response: Response
    shared: SharedPart | None

    def __repr__(self) -> str:
        return f"<SubjectMaps of {self.response.title}: {len(self.names)} subjects>"

    @property
    def names(self) -> tuple[str, ...]:
        return self.response.study.names

    @property
    def unit(self) -> str:
        return self.response.main.kind.unit

    @property
    def values(self) -> Array:
        """(R, N) in the `unit`, with NaN where there is none. Vectors are given as lengths."""
        return self.response.main.shown(self.response.main.values)

    @property
    def mean(self) -> Array:
        """(N,) over the subjects."""
        return self.response.main.shown(self.response.main.values.mean(0))

    @property
    def sd(self) -> Array:
        """(N,) over the subjects."""
        main = self.response.main
        return main.shown(np.sqrt(main.values.var(0, ddof=1).sum(1, keepdims=True)))

    @property
    def indices(self) -> dict[str, Array]:
        """(R,) numbers that sum up each map, weighted by area.

        "rms" is the index of an asymmetry or a change, and "individual_rms" is what remains of it
        without the cohort's mean.
        """
        response, main = self.response, self.response.main
        indices = {}
        # The two sides of a mirrored map cancel.
        if main.values.shape[2] == 1 and not main.kind.is_asymmetry:
            indices["mean"] = main.values[..., 0] @ response.weights
        if response.is_difference or not indices:
            indices["rms"] = response.rms(main.values)
            indices["individual_rms"] = response.rms(main.values - main.values.mean(0))
        return {name: main.in_unit(values) for name, values in indices.items()}


def subject_maps(
    model: ShapeModel,
    map: MapChoice = "shape",
    table: TableLike | None = None,
    *,
    permutations: int = 5000,
    seed: int = 0,
    progress: Progress = silent,
    **choices: Any,
) -> SubjectMaps:
    """Sample a map at each subject's points. docs/maps.md lists the maps.

    `choices` are those of `plan_study`, as `change`, and of `plan_response`, as `images`.
    """
    check_permutations(permutations, seed, fewest=19)
    response = plan_response(model, (), table, map=map, progress=progress, **choices)
    return SubjectMaps(response, _shared_part(response, Permutations(permutations, seed, progress)))


def _shared_part(response: Response, run: Permutations) -> SharedPart | None:
    """Test by flipping the sign of each independent subject's map."""
    main, units = response.main, response.study.units
    count = int(units.max()) + 1
    if not response.is_difference or count < FEWEST_IN_GROUP:
        return None
    rows = np.array([main.values[units == unit].mean(0) for unit in range(count)])
    pairs = replace(main, values=np.concatenate([np.zeros_like(rows), rows]))
    weighted = (pairs.values * np.sqrt(response.weights)[:, None]).reshape(2 * count, -1)
    whole = np.linalg.qr(weighted.T).R.T
    # Where subjects hardly differ, as on the midline, the mesh's own small error would stand out.
    is_mirrored = response.is_asymmetry and not response.is_change
    spacing = Form(response.mean, response.model.cells).spacing * bool(
        len(response.model.cells.edges)
    )
    design = Design.of_pairs(count, is_mirrored * ASYMMETRY_RESOLUTION * spacing)
    tests, (null_whole,) = permute(design, {"main": pairs}, [whole], run)
    mean, spread = main.in_unit(response.rms(np.array([rows.mean(0), rows.std(0, ddof=1)])))
    return SharedPart(
        count, mean, spread, combined_p(null_whole, tests["main"].null_peak), tests["main"]
    )
