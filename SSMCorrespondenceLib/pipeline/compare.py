"""One cohort through several methods, under the same conditions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np

from ..analyse.quality.comparison import Comparison
from ..errors import InputError
from ..geometry.measures import lengths
from ..geometry.similarity import rms_radius
from ..io.files import PathLike
from ..io.names import listing, name_key
from ..io.storage.result_list import holds_model
from ..model import Member, ShapeModel
from ..options import Options
from ..preprocess.reading import open_subjects
from ..runtime.workers import Workers, running
from ..shapes import Subject
from ..wording import counted
from .build import build
from .compare_methods import DEFAULT_METHODS, method_options
from .import_ import import_points
from .option_validation import refuse_inapplicable_options

_LEAST_SUBJECTS = 3


def compare(
    cohort: Iterable[Subject],
    methods: Sequence[str] = DEFAULT_METHODS,
    options: Options | None = None,
    workers: Workers | None = None,
    *,
    others: Mapping[str, PathLike | Sequence[Member]] | None = None,
    **changes: Any,
) -> Comparison:
    """Build a model by each method, and measure them all against the first.

    A method may carry options of its own, as in "mdl:anatomy=0,guards=no". `others` are points
    from elsewhere by name: a folder, or members. The subjects' landmarks only judge the methods.
    """
    options, cohort, others = replace(options or Options(), **changes), tuple(cohort), others or {}
    _check_names([*methods, *others])
    chosen = {method: method_options(method, options) for method in methods}
    # Scans would only add the time that it takes to learn from them, unless they steer a method.
    scanned = any(each.appearance for each in chosen.values())
    cohort = tuple(replace(e, image=e.image if scanned else None) for e in cohort)
    models, seconds = {}, {}
    with running(workers) as workers:
        opened, problems = open_subjects(cohort, options, workers)
        if problems and not options.skip_bad:
            raise InputError.of(problems)
        _check_count(names := [each.subject.name for each in opened])
        subjects = [each.subject for each in opened]
        landmarks = {e.name: np.asarray(e.landmarks) for e in subjects if e.landmarks is not None}
        for own in chosen.values():
            refuse_inapplicable_options(own, opened[0].kind)
        supplied = {name: _supplied(name, each, names, options) for name, each in others.items()}
        for number, (method, own) in enumerate(chosen.items()):
            workers.progress(f"Method {number + 1} of {len(chosen)}", 0, 1)
            started = perf_counter()
            blind = [
                replace(each.for_correspondence(own), landmarks=None, landmark_labels=())
                for each in opened
            ]
            models[method] = build(blind, own, workers)
            seconds[method] = perf_counter() - started
    names = [name for name in names if all(name in model.names for model in models.values())]
    _check_count(names)
    models = {name: _restricted(name, model, names) for name, model in (models | supplied).items()}
    for name in supplied if landmarks else ():
        _check_in_place(name, models[name], landmarks)
    left_out = [each.name for each in cohort if each.name not in names]
    notes = [f"Left out of every method, as unusable: {listing(left_out)}."] * bool(left_out)
    return Comparison.of(models, seconds, landmarks, options.seed, tuple(notes))


def _check_names(names: Sequence[str]) -> None:
    if len(names) < 2:
        raise InputError("methods", "There is nothing to compare.", "Give at least two.")
    keys = list(map(name_key, names))
    for name in (name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1):
        raise InputError(name, "Two methods have this name.", "Give each once.")


def _check_count(names: Sequence[str]) -> None:
    if len(names) < _LEAST_SUBJECTS:
        cause = f"It has {counted(len(names), 'usable subject')}."
        raise InputError(
            "The cohort", cause, f"Give at least {_LEAST_SUBJECTS} to compare methods."
        )


def _supplied(
    name: str, source: PathLike | Sequence[Member], subjects: Sequence[str], options: Options
) -> ShapeModel:
    if not isinstance(source, Sequence) or isinstance(source, str):
        folder = Path(source)
        points = folder / "points" if holds_model(folder) else folder
        source = import_points(points, mirror=options.mirror).members
    found = {name_key(each.name): each for each in source}
    if missing := [each for each in subjects if name_key(each) not in found]:
        remedy = "Give it a file named after each subject, or leave those subjects out."
        raise InputError(name, f"It has no points for {listing(missing)}.", remedy)
    members = [replace(found[name_key(each)], name=each) for each in subjects]
    return ShapeModel.from_members(members, alignment=options.alignment)


def _restricted(method: str, model: ShapeModel, names: Sequence[str]) -> ShapeModel:
    if len(names) < len(model.members):
        members = [each for each in model.members if each.name in set(names)]
        model = ShapeModel.from_members(members, model.cells, model.alignment)
    if not model.rank:
        cause = "It gives every subject the same shape, so there is no variation to measure."
        raise InputError(method, cause, "Check that the subjects differ.")
    return model


def _check_in_place(name: str, model: ShapeModel, landmarks: Mapping[str, Any]) -> None:
    """Points that a tool has aligned no longer lie where the landmarks do."""
    gaps = [
        np.median(lengths(landmarks[e.name][:, None] - e.points).min(1)) / rms_radius(e.points)
        for e in model.members
        if e.name in landmarks
    ]
    if np.median(gaps) > 0.25:
        remedy = "Give its points on the subjects themselves, such as ShapeWorks' local particles."
        raise InputError(name, "Its points lie far from the subjects' landmarks.", remedy)
