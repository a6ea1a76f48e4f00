"""How the scans look across the boundary, and how that varies between subjects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..shapes import Array
from .pca import principal_components
from .shape_model import ShapeModel

_PREFIX = "appearance/"
_MOST_MODES = 10


@dataclass(frozen=True, eq=False)
class Appearance:
    """Normalised intensity profiles along the points' outward normals.

    Attributes:
        offsets: (P,) mm from the boundary at which a profile is sampled; negative is inside.
        mean: (N, P) in standard deviations of the intensity around the structure.
        modes: (A, N, P) the change for one standard deviation along each principal mode.
        shares: (A,) each mode's fraction of the variance.
    """

    offsets: Array
    mean: Array
    modes: Array
    shares: Array

    @classmethod
    def from_profiles(cls, profiles: Array, offsets: Array) -> Appearance:
        """The mean and first modes of the subjects' (S, N, P) profiles."""
        mean, modes, variances = principal_components(profiles.astype(float))
        steps = modes[:_MOST_MODES] * np.sqrt(variances[:_MOST_MODES])[:, None, None]
        shares = variances[:_MOST_MODES] / variances.sum()
        return cls(offsets, mean.astype(np.float32), steps.astype(np.float32), shares)

    def sample(self, random: np.random.Generator) -> Array:
        """The (N, P) profiles of a random subject.

        The variance of the discarded modes is added as noise, at each sample in proportion to the
        variance of the kept modes.
        """
        kept = np.tensordot(random.standard_normal(len(self.modes)), self.modes, 1)
        rest = (self.modes**2).sum(0) * max(1 / (self.shares.sum() or 1) - 1, 0)
        return self.mean + kept + np.sqrt(rest) * random.standard_normal(self.mean.shape)

    def attachments(self) -> dict[str, Array]:
        """The arrays under the names that they have in a model's `attachments`."""
        return {
            _PREFIX + "offsets": self.offsets,
            _PREFIX + "mean": self.mean,
            _PREFIX + "modes": self.modes,
            _PREFIX + "shares": self.shares,
        }


def has_appearance(model: ShapeModel) -> bool:
    """Whether the model was built with scans."""
    return _PREFIX + "mean" in model.attachments


def appearance_of(model: ShapeModel) -> Appearance:
    """The appearance of a model that was built with scans."""
    if not has_appearance(model):
        remedy = "Build it again with the subjects' scans: --images FOLDER, or an image column."
        raise InputError("The model", "It was built without scans.", remedy)
    own = attachments_under(model, _PREFIX)
    return Appearance(own["offsets"], own["mean"], own["modes"], own["shares"])


def attachments_under(model: ShapeModel, prefix: str) -> dict[str, Array]:
    """The model's attachments whose names start with `prefix`, by the rest of their names."""
    found = model.attachments.items()
    return {name.removeprefix(prefix): array for name, array in found if name.startswith(prefix)}
