"""The median of several sources' landmarks, their spread, and those that disagree with it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...geometry.measures import lengths
from ...geometry.similarity import Similarity
from ...io.names import listing
from ...shapes import Array
from . import tuning

_MEDIAN_ITERATIONS = 50
# The share of the limit that holds for each of only two estimates.
_PAIR_SHARE = 0.75
# Landmarks are mirrored if a reflection leaves less than this share of a rotation's misfit.
_MIRROR_MISFIT = 0.5
_SIDES_REMEDY = (
    "Correct the file. If it is right, the model has mirrored the wrong subjects: build it with "
    "--mirror never, or give their sides."
)


class Agreement(NamedTuple):
    """(S, K) whether each source's landmark is `trusted`, and sentences on those that are not."""

    trusted: Array
    warnings: list[str]


def geometric_median(estimates: Array) -> Array:
    """(K, 3) the places with the least summed distance to (S, K, 3) `estimates`, ignoring NaN.

    Unlike the median of each coordinate, it does not depend on how the subject lies.

    >>> geometric_median(np.array([[[0, 0, 0.0]], [[1, 0, 0]], [[90, 0, 0]]])).round(3).tolist()
    [[1.0, 0.0, 0.0]]
    """
    known, points = ~np.isnan(estimates[..., 0]), np.nan_to_num(estimates)
    # Between two estimates every place is a median, so theirs stays halfway.
    weights, several = known.astype(float), known.sum(0) > 2
    for _ in range(_MEDIAN_ITERATIONS):
        with np.errstate(invalid="ignore"):
            centres = (weights[..., None] * points).sum(0) / weights.sum(0)[:, None]
        distances = np.nan_to_num(lengths(points - centres)) * known
        floor = 1e-9 * distances.max(0) + 1e-100
        weights = np.where(several, known / np.maximum(distances, floor), known)
    return centres


def spread(estimates: Array, centres: Array) -> Array:
    """(K,) root-mean-square mm from (S, K, 3) `estimates` to `centres`; NaN with fewer than two."""
    squares = lengths(estimates - centres) ** 2
    counts = np.sum(~np.isnan(squares), axis=0)
    return np.sqrt(np.nansum(squares, axis=0) / np.where(counts > 1, counts, np.nan))


def compare_sources(
    marks: Array, names: Sequence[str], labels: Sequence[str], radius: float
) -> Agreement:
    """Find the faults among (S, K, 3) `marks`: each source's landmarks, carried to the mean.

    A landmark is distrusted only where most sources agree against it. `radius` is the mean's patch
    radius, in mm.
    """
    placed, quoted = ~np.isnan(marks[..., 0]), [f'"{label}"' for label in labels]
    if len(marks) < 2:
        return Agreement(placed, [])
    limit = max(tuning.DISAGREEMENT * _typical_distance(marks), tuning.LEAST_DISAGREEMENT * radius)
    centres = geometric_median(marks)
    distances = lengths(marks - centres)
    # Each of two estimates lies only half their distance from their median.
    far = distances > np.where(placed.sum(0) == 2, _PAIR_SHARE * limit, limit)
    settled = 2 * far.sum(0) < placed.sum(0)
    # Some landmarks are hard to place on anyone, and no source is to blame for those.
    wrong = far & settled & (distances > tuning.BEYOND_OTHERS * np.nanmedian(distances, axis=0))
    warnings = []
    for name, own, faults in zip(names, marks, wrong, strict=True):
        if faults.any():
            found, mirrored = _diagnose(own, centres, faults, quoted)
            warnings.append(f"{name}: {found} The other subjects got them from the other sources.")
            # Pairs near the midline are exchanged too, though they hardly move.
            faults |= mirrored & (placed.sum(0) > 2)
    if len(marks) == 2 and not settled.all():
        found = _diagnose(marks[0], marks[1], ~settled, quoted)[0]
        warnings.append(f"{names[0]} or {names[1]}: {found} A third source would show which.")
    elif disputed := [quoted[at] for at in np.flatnonzero(~settled)]:
        cause = f"The sources do not agree on these landmarks: {listing(disputed)}."
        warnings.append(f"{cause} Check how each was placed.")
    trusted = placed & ~wrong
    return Agreement(np.where(trusted.any(0), trusted, placed), warnings)


def _typical_distance(marks: Array) -> float:
    """The usual mm from a landmark to its median, little changed by swaps, however many."""
    gaps = []
    for own, other in zip(marks, np.roll(marks, 1, axis=0), strict=True):
        apart = np.nan_to_num(lengths(own[:, None] - other), nan=np.inf)
        gaps += apart[~np.isnan(own[:, 0] + other[:, 0])].min(1).tolist()
    return float(np.median(gaps) / np.sqrt(2)) if gaps else 0.0


def _diagnose(own: Array, usual: Array, faults: Array, quoted: Sequence[str]) -> tuple[str, bool]:
    """Sentences on the (K,) `faults` of (K, 3) `own` landmarks, and whether they are mirrored."""
    apart = np.nan_to_num(lengths(own[:, None] - usual), nan=np.inf)
    nearest, numbers = apart.argmin(1), np.flatnonzero(faults).tolist()
    swaps = [(a, b) for a in numbers if (b := nearest[a]) != a and nearest[b] == a]
    pairs = sorted({(min(each), max(each)) for each in swaps})
    if len(pairs) > 1 and _is_mirrored(own, usual):
        return f"Left and right are exchanged in its landmarks. {_SIDES_REMEDY}", True
    sentences = []
    if pairs:
        swapped = listing([f"{quoted[a]} with {quoted[b]}" for a, b in pairs])
        sentences.append(f"These landmarks seem to be swapped: {swapped}.")
    if rest := [at for at in numbers if not any(at in pair for pair in pairs)]:
        misplaced = listing([f"{quoted[at]} ({apart[at, at]:.3g} mm)" for at in rest])
        sentences.append(f"These landmarks lie far from where the others put them: {misplaced}.")
    return " ".join([*sentences, "Check them, and the model's points around them."]), False


def _is_mirrored(own: Array, usual: Array) -> bool:
    both = ~np.isnan(own[:, 0] + usual[:, 0])
    own, usual = own[both], usual[both]
    poses = (Similarity.between(own, usual, mirrored=flip) for flip in (False, True))
    turned, reflected = (lengths(pose(own) - usual).mean() for pose in poses)
    return bool(reflected < _MIRROR_MISFIT * turned)
