"""What the pose in which a subject was given says about its true pose, as graded evidence.

Subjects from one scanner lie alike, some lie prone or on their side, and specimens lie anyhow.
The shares of these are learnt from the cohort. Their density then joins the evidence of shape in
one posterior, for surfaces and outlines alike. Evidence is in natural logarithms of odds.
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

PRONE = np.diag([-1.0, -1.0, 1.0])
"""A half turn about the body's long axis, which also tells RAS from LPS."""
SCATTER = 0.2
"""Of the log ratio between two poses' mismatches, from subject to subject in real cohorts."""
LEAST_SHARPNESS, MOST_SHARPNESS = 10.0, 30.0

# For subjects that lie as usual, prone, at any roll, and anyhow: how many of each are assumed
# before any is seen, and the least share of each.
_ASSUMED = np.array([2.0, 0.01, 0.01, 0.04])
_LEAST_SHARES = np.array([0.0, 0.002, 0.002, 0.005])
# The least share of each among later subjects, beside that of the usual ones.
_NEWCOMER_SHARES = np.array([0.0, 0.01, 0.005, 0.05])
# Radians about each axis: the spread that the assumed subjects have, and its limits.
_USUAL_SPREAD, _SPREADS = np.radians(15), np.radians([7, 25])
# Student's distribution leaves room for an organ that a tumour has pushed far round.
_DEGREES_OF_FREEDOM = 5
# A turn in which nobody is scanned, and which is no symmetry of a box or a cylinder.
_CONTROL = Rotation.from_rotvec([1.0, 0.7, 0.5]).as_matrix()
# Evidence, and standard errors, that a cohort in random poses can reach by chance.
_CHANCE, _LUCKY_LEAD = 3.0, 3.5
_ITERATIONS = 12
_SEEDING_SUBJECTS = 12


@dataclass(frozen=True)
class PosePrior:
    """How subjects lie, in a frame in which the usual one needs no turn.

    Attributes:
        shares: of subjects that lie as usual, prone, at any roll about z, and anyhow.
        spread: radians about each axis, around each of these.
        mirrored_share: of subjects of the other side; 0 if shape does not tell sides apart.
        sharpness: the evidence for a pose whose mismatch is smaller by a factor of e.
        floor: added to every mismatch, so that a trifling gain is little evidence.
        planar: whether shapes turn only about z.
    """

    shares: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    spread: float = float(_USUAL_SPREAD)
    mirrored_share: float = 0.5
    sharpness: float = LEAST_SHARPNESS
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
        """(P,) for each of the (P, 3, 3) turns with their (P,) mismatches, side apart."""
        return np.log(self.densities(rotations) @ self.shares) + self.shape_evidence(mismatches)

    def shape_evidence(self, mismatches: Array) -> Array:
        return -self.sharpness * np.log(mismatches + self.floor)

    def densities(self, rotations: Array) -> Array:
        """(P, 4) of (P, 3, 3) turns under each way to lie, as multiples of the uniform density."""
        rotations, anyhow = unmirrored(rotations), np.ones(len(rotations))
        count, volume = (1, 2 * np.pi) if self.planar else (3, 8 * np.pi**2)
        upright, prone = volume * _student(_offsets(rotations), self.spread, count)
        tilts = np.arccos(rotations[:, 2, 2].clip(-1, 1))
        rolled = anyhow if self.planar else 4 * np.pi * _student(tilts, self.spread, 2)
        return np.column_stack([upright, prone, rolled, anyhow])

    def reflections(self, mirrored: bool | None) -> tuple[bool, ...]:
        """The sides worth trying for a subject that was, or was not, stated to be `mirrored`."""
        return (False, True) if self.mirrored_share else (bool(mirrored),)

    def for_newcomers(self) -> PosePrior:
        """A later subject may come from anywhere, however alike the cohort lay."""
        shares = np.maximum(self.shares, self.shares[0] * _NEWCOMER_SHARES)
        return replace(self, shares=tuple((shares / shares.sum()).tolist()))


def hinted_rotations() -> Array:
    """(6, 3, 3) turns that a search must try on each side: as usual, prone, and a control."""
    rotations = np.array([np.eye(3), PRONE, _CONTROL])
    return np.concatenate([rotations, MIRROR @ rotations])


def learn_prior(
    prior: PosePrior,
    rivals: Sequence[Array],
    evidence: Sequence[Array],
    hinted: Array,
    kept: bool,
) -> tuple[PosePrior, Array]:
    """The `prior` with a cohort's shares and spread, and the (3, 3) turn of its usual subject.

    Each subject brings (P, 3, 3) `rivals`, and (P,) `evidence` for them from its shape and side.
    They were searched for around the `hinted` usual turn, which is `kept` if the user said that
    the subjects lie alike.
    """
    owners = np.repeat(np.arange(len(rivals)), list(map(len, rivals)))
    rotations = unmirrored(np.concatenate(rivals))
    chances = np.concatenate(list(map(softmax, evidence)))
    start = hinted if kept else _commonest(rotations, chances, owners)
    # Half of a cohort may be prone, or in the other of RAS and LPS, but that needs some proof.
    few, many = (
        _maximised(replace(prior, shares=shares), rotation, rotations, chances, owners)
        for shares, rotation in (
            ((0.88, 0.005, 0.015, 0.1), start),
            ((0.5, 0.45, 0.01, 0.04), hinted),
        )
    )
    likelihood, prior, usual = many if many[0] > few[0] + _CHANCE else few
    # The usual turn was chosen to suit the subjects, which is worth one subject's agreement.
    agreement = likelihood - np.log(prior.densities(np.eye(3)[None])[0, 0])
    lead = _lead(rotations, chances ** (1 / prior.sharpness), owners, [usual, _CONTROL @ hinted])
    trust = 1 if kept else expit(min(agreement - _CHANCE, 8 * (lead - _LUCKY_LEAD)))
    shares = trust * np.maximum(prior.shares, _LEAST_SHARES) + (1 - trust) * np.eye(4)[3]
    return replace(prior, shares=tuple((shares / shares.sum()).tolist())), usual


def _maximised(
    prior: PosePrior, usual: Array, rotations: Array, chances: Array, owners: Array
) -> tuple[float, PosePrior, Array]:
    """The log likelihood, prior and usual turn that expectation-maximisation reaches from these."""
    count, prior = 1 if prior.planar else 3, replace(prior, spread=float(_USUAL_SPREAD))
    for _ in range(_ITERATIONS):
        joint = chances[:, None] * prior.densities(rotations @ usual.T) * prior.shares
        likelihoods = np.bincount(owners, joint.sum(1))
        weights = (joint / likelihoods[owners, None]).T
        subjects, squares = weights.sum(1) + _ASSUMED, _offsets(rotations @ usual.T) ** 2
        pulls = weights[:2] * (_DEGREES_OF_FREEDOM + count)
        pulls /= _DEGREES_OF_FREEDOM + squares / prior.spread**2
        total = (pulls * squares).sum() / count + _ASSUMED[0] * _USUAL_SPREAD**2
        spread = float(np.clip(np.sqrt(total / subjects[:2].sum()), *_SPREADS))
        prior = replace(prior, shares=tuple(subjects / subjects.sum()), spread=spread)
        upright, prone = np.tensordot(pulls, rotations, 1)
        usual = kabsch((upright + PRONE @ prone + 1e-6 * usual) * [1, 1, not prior.planar])
    return float(np.log(likelihoods).sum()), prior, usual


def _commonest(rotations: Array, chances: Array, owners: Array) -> Array:
    """The one of (P, 3, 3) rotations that most of their (P,) `owners` may have, roughly."""
    seeds = rotations[(owners < _SEEDING_SUBJECTS) & (chances > 1e-3)]
    nearness = np.exp((np.tensordot(seeds, rotations, ((1, 2), (1, 2))) - 3) / (2 * 0.35**2))
    votes = [np.log(np.bincount(owners, chances * each) + 0.003).sum() for each in nearness]
    return seeds[np.argmax(votes)]


def _lead(rotations: Array, fits: Array, owners: Array, centres: Sequence[Array]) -> float:
    """By how many standard errors subjects fit better near the first centre than the second.

    A round shape stays wherever its search starts, and so would confirm any pose that
    had no control beside it. `fits` (P,) are inverse mismatches.
    """
    best = np.full((2, owners[-1] + 1), 1e-300)
    for own, centre in zip(best, centres, strict=True):
        np.maximum.at(own, owners, fits * (angle_between(rotations, centre) < 40))
    leads = np.clip(np.log(best[0] / best[1]) / SCATTER, -2, 2)
    return float(leads.sum() / np.sqrt(len(leads)))


def _offsets(rotations: Array) -> Array:
    """(2, P) radians from lying as usual, and from lying prone."""
    return np.radians(angle_between(rotations, np.array([np.eye(3), PRONE])[:, None]))


def _student(distances: Array, spread: float, count: int) -> Array:
    """The density at these distances from the centre, in `count` dimensions."""
    freedom = _DEGREES_OF_FREEDOM
    peak = np.exp(lgamma((freedom + count) / 2) - lgamma(freedom / 2))
    peak /= (freedom * np.pi * spread**2) ** (count / 2)
    return peak * (1 + (distances / spread) ** 2 / freedom) ** (-(freedom + count) / 2)
