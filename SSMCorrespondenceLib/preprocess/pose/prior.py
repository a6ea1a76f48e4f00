"""The pose prior: what the pose in which a subject was given says about its true pose.

Subjects from one scanner have much the same pose, some lie prone or on their side, and loose
specimens may have any pose. The prior is a mixture of these, whose shares are learnt from the
cohort. It is combined with the evidence of shape in one posterior, for surfaces and outlines alike.
Evidence is in natural logarithms of odds.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import lgamma
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation
from scipy.special import expit, softmax

from ...geometry.similarity import MIRROR, angle_between, kabsch, unmirrored
from ...shapes import Array
from . import tuning

PRONE = np.diag([-1.0, -1.0, 1.0])
"""A rotation by 180 degrees about the body's long axis. It also converts RAS to LPS."""

_CONTROL = Rotation.from_rotvec(tuning.CONTROL_ROTATION_VECTOR).as_matrix()


@dataclass(frozen=True)
class PosePrior:
    """The distribution of the subjects' rotations, relative to the usual one.

    Attributes:
        shares: of subjects that lie as usual, prone, at any roll about z, and in any pose.
        spread: radians about each axis, around each of these.
        mirrored_share: of subjects of the other side; 0 if shape does not tell sides apart.
        sharpness: the evidence for a pose whose mismatch is smaller by a factor of e.
        floor: added to every mismatch, so that a trifling gain is little evidence.
        planar: whether shapes rotate only about z.
    """

    shares: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    spread: float = float(tuning.USUAL_SPREAD)
    mirrored_share: float = 0.5
    sharpness: float = tuning.MIN_SHARPNESS
    floor: float = 0.0
    planar: bool = False

    def record(self) -> dict[str, Any]:
        """For a model's record, under "pose_prior"."""
        return {
            "shares": list(self.shares),
            "spread": self.spread,
            "mirrored_share": self.mirrored_share,
            "sharpness": self.sharpness,
            "floor": self.floor,
            "planar": self.planar,
        }

    @classmethod
    def of(cls, record: Mapping[str, Any]) -> PosePrior:
        """From a model's record."""
        own = record["pose_prior"]
        names = "spread", "mirrored_share", "sharpness", "floor", "planar"
        return cls(tuple(own["shares"]), *(own[name] for name in names))

    def evidence(self, rotations: Array, mismatches: Array) -> Array:
        """(P,) log posterior of (P, 3, 3) rotations with (P,) mismatches, ignoring side."""
        return np.log(self.densities(rotations) @ self.shares) + self.shape_evidence(mismatches)

    def shape_evidence(self, mismatches: Array) -> Array:
        return -self.sharpness * np.log(mismatches + self.floor)

    def densities(self, rotations: Array) -> Array:
        """(P, 4) density of (P, 3, 3) rotations in each component, over the uniform density."""
        rotations, uniform = unmirrored(rotations), np.ones(len(rotations))
        count, volume = (1, 2 * np.pi) if self.planar else (3, 8 * np.pi**2)
        upright, prone = volume * _student_density(
            _angles_from_usual(rotations), self.spread, count
        )
        tilts = np.arccos(rotations[:, 2, 2].clip(-1, 1))
        rolled = uniform if self.planar else 4 * np.pi * _student_density(tilts, self.spread, 2)
        return np.column_stack([upright, prone, rolled, uniform])

    def reflections(self, mirrored: bool | None) -> tuple[bool, ...]:
        """The sides worth trying for a subject that was, or was not, stated to be `mirrored`."""
        return (False, True) if self.mirrored_share else (bool(mirrored),)

    def for_new_subjects(self) -> PosePrior:
        """The prior for new subjects, which may be posed unlike anyone in the cohort."""
        shares = np.maximum(self.shares, self.shares[0] * tuning.NEW_SUBJECT_SHARES)
        return replace(self, shares=tuple((shares / shares.sum()).tolist()))


def hinted_rotations() -> Array:
    """(6, 3, 3) rotations that a search must try on each side: as usual, prone, and a control."""
    rotations = np.array([np.eye(3), PRONE, _CONTROL])
    return np.concatenate([rotations, MIRROR @ rotations])


def learn_prior(
    prior: PosePrior,
    rivals: Sequence[Array],
    evidence: Sequence[Array],
    hinted: Array,
    kept: bool,
) -> tuple[PosePrior, Array]:
    """The `prior` with a cohort's shares and spread, and the (3, 3) rotation of its usual subject.

    Each subject brings (P, 3, 3) `rivals`, and (P,) `evidence` for them from its shape and side.
    They were searched for around the `hinted` usual rotation, which is `kept` if the user said that
    the subjects lie alike.
    """
    owners = np.repeat(np.arange(len(rivals)), list(map(len, rivals)))
    rotations = unmirrored(np.concatenate(rivals))
    probabilities = np.concatenate(list(map(softmax, evidence)))
    start = hinted if kept else _find_commonest(rotations, probabilities, owners)
    # Half of a cohort may be prone, or in the other of RAS and LPS, but that needs some proof.
    few_prone, half_prone = (
        _fit_mixture(replace(prior, shares=shares), rotation, rotations, probabilities, owners)
        for shares, rotation in (
            (tuning.START_SHARES_FEW_PRONE, start),
            (tuning.START_SHARES_HALF_PRONE, hinted),
        )
    )
    likelihood, prior, usual = (
        half_prone if half_prone[0] > few_prone[0] + tuning.CHANCE_EVIDENCE else few_prone
    )
    # The usual rotation was chosen to suit the subjects, which is worth one subject's agreement.
    agreement = likelihood - np.log(prior.densities(np.eye(3)[None])[0, 0])
    lead = _measure_lead(
        rotations, probabilities ** (1 / prior.sharpness), owners, [usual, _CONTROL @ hinted]
    )
    trust = (
        1
        if kept
        else expit(
            min(
                agreement - tuning.CHANCE_EVIDENCE,
                tuning.EVIDENCE_PER_LEAD * (lead - tuning.CHANCE_LEAD),
            )
        )
    )
    shares = trust * np.maximum(prior.shares, tuning.MIN_SHARES) + (1 - trust) * np.eye(4)[3]
    return replace(prior, shares=tuple((shares / shares.sum()).tolist())), usual


def _fit_mixture(
    prior: PosePrior, usual: Array, rotations: Array, probabilities: Array, owners: Array
) -> tuple[float, PosePrior, Array]:
    """The log likelihood, prior and usual rotation reached by expectation-maximisation."""
    count, prior = 1 if prior.planar else 3, replace(prior, spread=float(tuning.USUAL_SPREAD))
    for _ in range(tuning.MIXTURE_ITERATIONS):
        joint = probabilities[:, None] * prior.densities(rotations @ usual.T) * prior.shares
        likelihoods = np.bincount(owners, joint.sum(1))
        weights = (joint / likelihoods[owners, None]).T
        subjects, squares = (
            weights.sum(1) + tuning.PSEUDO_COUNTS,
            _angles_from_usual(rotations @ usual.T) ** 2,
        )
        pulls = weights[:2] * (tuning.DEGREES_OF_FREEDOM + count)
        pulls /= tuning.DEGREES_OF_FREEDOM + squares / prior.spread**2
        total = (pulls * squares).sum() / count + tuning.PSEUDO_COUNTS[0] * tuning.USUAL_SPREAD**2
        spread = float(np.clip(np.sqrt(total / subjects[:2].sum()), *tuning.SPREAD_LIMITS))
        prior = replace(prior, shares=tuple(subjects / subjects.sum()), spread=spread)
        upright, prone = np.tensordot(pulls, rotations, 1)
        usual = kabsch(
            (upright + PRONE @ prone + tuning.USUAL_POSE_INERTIA * usual) * [1, 1, not prior.planar]
        )
    return float(np.log(likelihoods).sum()), prior, usual


def _find_commonest(rotations: Array, probabilities: Array, owners: Array) -> Array:
    """The one of (P, 3, 3) rotations that is near a likely pose of the most subjects.

    `owners` (P,) gives the subject that each rotation belongs to.
    """
    seeds = rotations[
        (owners < tuning.SEED_SUBJECTS) & (probabilities > tuning.MIN_SEED_PROBABILITY)
    ]
    nearness = np.exp(
        (np.tensordot(seeds, rotations, ((1, 2), (1, 2))) - 3) / (2 * tuning.VOTE_WIDTH**2)
    )
    votes = [
        np.log(np.bincount(owners, probabilities * each) + tuning.VOTE_FLOOR).sum()
        for each in nearness
    ]
    return seeds[np.argmax(votes)]


def _measure_lead(rotations: Array, fits: Array, owners: Array, centres: Sequence[Array]) -> float:
    """By how many standard errors subjects fit better near the first centre than near the second.

    A round shape stays wherever its search starts, so it would confirm any pose unless that is
    compared with a control pose. `fits` (P,) are inverse mismatches.
    """
    best = np.full((2, owners[-1] + 1), 1e-300)
    for own, centre in zip(best, centres, strict=True):
        np.maximum.at(
            own, owners, fits * (angle_between(rotations, centre) < tuning.CONTROL_RADIUS_DEGREES)
        )
    leads = np.clip(
        np.log(best[0] / best[1]) / tuning.MISMATCH_SCATTER,
        -tuning.MAX_SUBJECT_LEAD,
        tuning.MAX_SUBJECT_LEAD,
    )
    return float(leads.sum() / np.sqrt(len(leads)))


def _angles_from_usual(rotations: Array) -> Array:
    """(2, P) radians from the usual pose, and from the prone pose."""
    return np.radians(angle_between(rotations, np.array([np.eye(3), PRONE])[:, None]))


def _student_density(distances: Array, spread: float, count: int) -> Array:
    """The density at these distances from the centre, in `count` dimensions."""
    freedom = tuning.DEGREES_OF_FREEDOM
    peak = np.exp(lgamma((freedom + count) / 2) - lgamma(freedom / 2))
    peak /= (freedom * np.pi * spread**2) ** (count / 2)
    return peak * (1 + (distances / spread) ** 2 / freedom) ** (-(freedom + count) / 2)
