"""Which flat faces of a part are anatomy, where the model's own shapes end flat, as hearts do."""

import numpy as np

from ...geometry.form import Form
from ...geometry.measures import lengths, unit
from ...shapes import Array, Cells
from .part_samples import PartSamples
from .posterior_icp import PosteriorFit

# Two faces are alike above this cosine between them, and this ratio of their sizes.
_LIKE_FACING, _LIKE_SIZE = 0.9, 0.7
# A face was taken for a cut if its samples have less weight than this in the fit.
_IGNORED = 0.5


def natural_faces(samples: PartSamples, fit: PosteriorFit, cells: Cells) -> tuple[Array, bool]:
    """(K,) the samples on faces that the `fit` passed only to end in a like one, and any doubt.

    Such a face fits as well as anatomy as it does as a cut. It is taken for anatomy if the part has
    another cut. If not, the largest stays a cut, though the part may be whole.
    """
    numbers = np.arange(1, samples.faces.max() + 1)
    ignored = [fit.inlier_weights[samples.faces == each].mean() < _IGNORED for each in numbers]
    if not any(ignored):
        return np.zeros(len(samples.faces), bool), False
    cuts = samples.face_vectors()[ignored]
    ends = PartSamples.of(Form(fit.points, cells)).face_vectors()
    facing, sizes = unit(cuts) @ unit(ends).T, lengths(ends) / lengths(cuts)[:, None]
    natural = np.asarray(((facing > _LIKE_FACING) & (sizes > _LIKE_SIZE)).any(1))
    if may_be_whole := bool(natural.all()):
        natural[lengths(cuts).argmax()] = False
    return np.isin(samples.faces, numbers[ignored][natural]), may_be_whole
