"""Making the models of several methods comparable: the same subjects, in the same order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...errors import InputError
from ...geometry.measures import lengths
from ...geometry.similarity import rms_radius
from ...io.names import listing, name_key
from ...model import Member, ShapeModel
from ...shapes import Array
from ...wording import counted

FEWEST_SHAPES = 3
# The median distance from a landmark to the nearest supplied point, as a share of the radius.
_MOST_LANDMARK_GAP = 0.25


def restrict_to_shared_subjects(
    built: Mapping[str, ShapeModel],
    supplied: Mapping[str, ShapeModel],
    names: Sequence[str],
    landmarks: Mapping[str, Array],
) -> dict[str, ShapeModel]:
    """Every method's model, of only those subjects in `names` that all the builds could use.

    `landmarks` are (K, 3) by subject, in its own LPS mm. Supplied points must lie near them.
    """
    names = [name for name in names if all(name in model.names for model in built.values())]
    check_subject_count(names)
    models = {name: _restrict(name, model, names) for name, model in {**built, **supplied}.items()}
    for name in supplied if landmarks else ():
        _check_in_place(name, models[name], landmarks)
    return models


def check_method_names(names: Sequence[str]) -> None:
    """There must be two or more, and each must be able to name a folder of its own."""
    if len(names) < 2:
        raise InputError("methods", "There is nothing to compare.", "Give at least two.")
    keys = list(map(name_key, names))
    for name in (name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1):
        raise InputError(name, "Two methods have this name.", "Give each once.")


def check_subject_count(names: Sequence[str]) -> None:
    if len(names) < FEWEST_SHAPES:
        cause = f"It has {counted(len(names), 'usable subject')}."
        raise InputError("The cohort", cause, f"Give at least {FEWEST_SHAPES} to compare methods.")


def model_supplied_points(
    name: str, source: Sequence[Member], subjects: Sequence[str], alignment: str
) -> ShapeModel:
    """The model of another tool's points on these `subjects`, which are matched by name."""
    found = {name_key(each.name): each for each in source}
    if missing := [each for each in subjects if name_key(each) not in found]:
        remedy = "Give it a file named after each subject, or leave those subjects out."
        raise InputError(name, f"It has no points for {listing(missing)}.", remedy)
    members = [replace(found[name_key(each)], name=each) for each in subjects]
    return ShapeModel.from_members(members, alignment=alignment)


def _restrict(method: str, model: ShapeModel, names: Sequence[str]) -> ShapeModel:
    """The model of only those members that have these names."""
    if len(names) < len(model.members):
        members = [each for each in model.members if each.name in set(names)]
        model = ShapeModel.from_members(
            members, model.cells, model.alignment, grouping=model.grouping
        )
    if not model.rank:
        cause = "It gives every subject the same shape, so there is no variation to measure."
        raise InputError(method, cause, "Check that the subjects differ.")
    return model


def _check_in_place(name: str, model: ShapeModel, landmarks: Mapping[str, Array]) -> None:
    """Refuse points that a tool has aligned, as they no longer lie where the landmarks do."""
    gaps = [
        np.median(lengths(landmarks[e.name][:, None] - e.points).min(1)) / rms_radius(e.points)
        for e in model.members
        if e.name in landmarks
    ]
    if np.median(gaps) > _MOST_LANDMARK_GAP:
        remedy = "Give its points on the subjects themselves, such as ShapeWorks' local particles."
        raise InputError(name, "Its points lie far from the subjects' landmarks.", remedy)
