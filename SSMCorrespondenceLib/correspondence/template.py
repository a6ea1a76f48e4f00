"""What the cost and the descent need to know of the way that a domain's points are joined."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import NamedTuple, Protocol, Self

from ..shapes import Array
from ..shapes.channels import Channels
from .optimiser import Cost, P
from .terms import Alignment, FeatureVariance, Term

Calibration = Mapping[str, Array]
"""What a domain's regularisers learn from a cohort, under the keys of the model file."""


class Level(NamedTuple):
    """One stretch of a descent, over which the cost stays the same.

    Attributes:
        fineness: of the steps, from 0 for the broadest; see `Template.smoother`.
        iterations: at most.
        softness: of the barrier against folds, in a domain that has one.
        optional: the level is run only if `Template.level_starter` sees a need.
    """

    fineness: int
    iterations: int
    softness: float = 0.0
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

    @property
    def stride(self) -> float:
        """The largest entry that a step may have."""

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

    def smoother(self, placement: P, cost: Cost, level: Level) -> Callable[[Array], Array]:
        """A linear guess at the inverse Hessian, which allows steps as fine as the level does."""

    def level_starter(self, placement: P) -> Callable[[P, Level], tuple[P, bool]]:
        """What readies the points for each level of one descent, and says whether to run it."""
