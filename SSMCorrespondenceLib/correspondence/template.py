"""What the cost and the descent need to know of the way that a domain's points are joined."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, Self, TypeVar

from ..shapes import Array
from ..shapes.channels import Channels
from .terms import Alignment, Cost, FeatureVariance, Term

Calibration = Mapping[str, Array]
"""What a domain's regularisers learn from a cohort, under the keys of the model file."""


class Placement(Protocol):
    """Where every subject's points are now. Curves, spheres and free surfaces provide it."""

    @property
    def values(self) -> Array:
        """(S, N, C) at each point, as in `shapes.channels`."""

    def pull_back(self, gradient: Array) -> Array:
        """A gradient with respect to `values`, as one with respect to a step."""

    def moved(self, step: Array) -> Self:
        """The placement after a step."""


P = TypeVar("P", bound=Placement)


class Level(NamedTuple):
    """One stretch of a descent, over which the cost stays the same.

    Attributes:
        iterations: at most.
        softness: of the barrier against folds, on a surface.
        strides: the first and the last step on a surface, in spacings between points.
        fineness: of the steps on a curve, from 0 for the broadest.
        optional: the level is run only if `Template.level_starter` sees a need.
    """

    iterations: int
    softness: float = 0.0
    strides: tuple[float, float] = (0.0, 0.0)
    fineness: int = 0
    optional: bool = False


class Template(Protocol[P]):
    """N points joined into a mesh or into lines. Shapes have unit root-mean-square radius.

    Values are (S, N, C), as in `shapes.channels`; `aligned` ones have passed an `Alignment`.
    Landmarks are (S, K, 3), and NaN for a subject that has none.
    """

    @property
    def channels(self) -> Channels: ...

    @property
    def shares(self) -> Array:
        """(N,) how much of the shape each point stands for. They sum to one."""

    @property
    def bodies(self) -> Array:
        """(N,) the number of the rigid body that each point is on. Their poses are not shape."""

    def on(self, mean: Array) -> Self:
        """The same points and joins on another (N, C) mean."""

    def calibrate(self, aligned: Array, anatomy: float) -> Calibration:
        """For `regularisers`, given the user's weight of the anatomy term."""

    def regularisers(self, calibration: Calibration, softness: float) -> list[Term]:
        """The guards, which keep points from piling up or folding."""

    def anatomy_term(self, aligned: Array, weight: float) -> FeatureVariance:
        """Keeps points on like anatomy, as far as these subjects' features can be trusted."""

    def node_term(self, weight: float) -> Term:
        """Thodberg's node cost (thesis 5.5), on the drift of the average points."""

    def landmark_anchors(self, values: Array, landmarks: Array, alignment: Alignment) -> Array:
        """K rows that say where the cohort's landmarks lie on the template."""

    def landmark_term(self, anchors: Array, targets: Array) -> Term:
        """Draws the places at those anchors to each subject's own aligned landmarks."""

    def without_drift(self, steps: Array) -> Array:
        """The subjects' steps, less what would move the cohort's average points."""

    def descend(
        self,
        placement: P,
        cost: Cost,
        allowed: Callable[[Array], Array],
        level: Level,
        watch: Callable[[P, float], None],
    ) -> P:
        """One level of a descent, in `allowed` steps. `watch` sees each iterate and its cost."""

    def level_starter(self, placement: P) -> Callable[[P, Level], tuple[P, bool]]:
        """What readies the points for each level of one descent, and says whether to run it."""
