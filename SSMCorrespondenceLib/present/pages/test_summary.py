"""What a test found, in plain sentences."""

from __future__ import annotations

from itertools import product

import numpy as np

from ...analyse.statistics.amounts import Amount
from ...analyse.statistics.effects import Effect, is_size
from ...analyse.statistics.terms import Interaction
from ...io.tables.variables import Variable
from ...wording import capitalised, counted, in_unit
from ..folder.analysis import group_sizes, row_count
from ..report.words import ALPHA, figure, p_text, with_unit
from .frames import frame_of
from .point_maps import significant_points, value_and_place


def step_titles(effect: Effect) -> list[str]:
    """What each of `Effect.steps` is."""
    variable, step = effect.study.variable, effect.step_size
    if not isinstance(variable, Interaction):
        return _steps(variable, step)
    # The step of an interaction is a share of the SD of its first number.
    first = next((each for each in variable.parts if not each.groups), None)
    parts = [_steps(e, e.values.std(ddof=1) * (step if e is first else 1)) for e in variable.parts]
    return [" × ".join(titles) for titles in product(*parts)]


def _steps(variable: Variable, step: float) -> list[str]:
    name, groups = variable.name, variable.groups
    if groups:
        return [f"{name}: {each} minus {groups[0]}" for each in groups[1:]]
    is_whole = np.isclose(step, variable.values.std(ddof=1))
    size = "1 SD" if is_whole else "1 SD of the variation that can be tested"
    return [f"{name}: per increase of {figure(step)} ({size})"]


def term_title(term: Effect, effect: Effect) -> str:
    """The name of one of the `effect`'s terms, and how it was compared if they differ in that."""
    name, blocks = term.study.variable.name, term.study.blocks
    if not (blocks and _has_both_strata(effect)):
        return name
    if term.design.stratum == "within":
        return f"{name} within each {blocks.name}"
    return f"{name} from {blocks.name} to {blocks.name}"


def _has_both_strata(effect: Effect) -> bool:
    return len({each.design.stratum for each in effect.terms}) > 1


def headline(term: Effect, effect: Effect, brief: bool = False) -> list[str]:
    """For one of the `effect`'s terms, a sentence on size or on a map's mean, and one on shape.

    A `brief` one does not list the changes, nor repeat the study's size for every term.
    """
    title = term_title(term, effect)
    amounts = [_amount_sentence(term, name, title, brief) for name in shown_amounts(term)[:1]]
    return [*amounts, _global_sentence(term, title, brief and term is not effect)]


def shown_amounts(effect: Effect) -> list[str]:
    """The amounts worth a reader's attention. Size is no finding if it is the variable."""
    return [] if is_size(effect.study.variable.name) else list(effect.amounts)


def amount_title(effect: Effect, name: str) -> str:
    response = effect.response
    if name == "mean":
        return f"the mean of {response.title}"
    title = "centroid size" if name == "size" else name
    if not (visits := effect.study.visits) or name == "asymmetry index":
        return title
    return (
        f"the {'difference' if response.is_between_sides else 'change'} in {title} ({visits.title})"
    )


def amount_text(amount: Amount, step: int) -> tuple[str, str]:
    """The change for one step of the variable, and its interval."""
    change, low, high = (
        with_unit(each, amount.unit, signed=True)
        for each in (amount.changes[step], *amount.intervals[step])
    )
    return change, f"{low} to {high}"


def _amount_sentence(effect: Effect, name: str, term: str, brief: bool = False) -> str:
    amount = effect.amounts[name]
    changes = [
        "{}, 95% interval {} ({}); ".format(*amount_text(amount, step), title)
        for step, title in enumerate(step_titles(effect))
    ]
    # The interval and the permutation test are different methods, which can part near the limit.
    excludes_zero = amount.intervals[0].prod() > 0
    parted = not brief and len(changes) == 1 and excludes_zero != (amount.p_value <= ALPHA)
    return (
        f"{capitalised(amount_title(effect, name))} {_verb(amount.p_value)} with {term}: "
        f"{'' if brief else ''.join(changes)}p = {p_text(amount.p_value)}."
    ) + " The interval and the p-value disagree, so this result is borderline." * bool(parted)


def _global_sentence(effect: Effect, term: str, brief: bool) -> str:
    study, response = effect.study, effect.response
    adjusted = " and ".join(each.name for each in study.adjust)
    sizes = ", ".join(f"{group}: {size:,}" for group, size in group_sizes(study).items())
    kind = f", with size {'kept' if response.tests_size else 'removed'},"
    source = f", from {counted(effect.permutations, 'permutation')} of {row_count(study)}"
    source += f" ({sizes})" * bool(sizes)
    return (
        f"{capitalised(response.title)}{kind * response.follows_size} "
        f"{_verb(effect.p_global)} with {term}{f', adjusted for {adjusted}' if adjusted else ''}: "
        f"p = {p_text(effect.p_global)}{'' if brief else source}."
    )


def _verb(p_value: float) -> str:
    return "is associated" if p_value <= ALPHA else "is not shown to be associated"


def effect_summary(effect: Effect) -> list[str]:
    sentences = [each for term in effect.terms for each in headline(term, effect)]
    main, *others = effect.maps.values()
    if effect.others:
        sentences.append(f"The rest is for {term_title(effect, effect)}; terms.csv has every term.")
    name = effect.study.variable.name
    sentences += [_amount_sentence(effect, each, name) for each in shown_amounts(effect)[1:]]
    sentences.append(significant_points(main))
    sentences += largest_changes(effect)
    sentences += map(significant_points, others)
    return [*sentences, *pose_sentences(effect), *effect_remarks(effect)]


def largest_changes(effect: Effect) -> list[str]:
    """For each step of the variable, the main map's largest value and its place.

    That is often where the subjects vary most, so the largest significant one is given too.
    """
    response, main, sentences = effect.response, effect.maps["main"], []
    frame, is_pair = frame_of(response.model), len(effect.study.variable.groups) > 2
    for title, values, p_values in zip(
        step_titles(effect), main.effects, main.step_fwe, strict=True
    ):
        point, is_significant = int(np.nanargmax(np.abs(values))), p_values <= ALPHA
        own = [
            f"The largest estimated change is "
            f"{value_and_place(response, main, values, point, frame, f' ({title})')}. It is "
            f"{'' if is_significant[point] else 'not '}significant there (family-wise "
            f"p = {p_text(p_values[point])})."
        ]
        if is_significant.any() and not is_significant[point]:
            point = int(np.nanargmax(np.abs(values) * is_significant))
            own.append(
                "The largest significant change is "
                f"{value_and_place(response, main, values, point, frame)} "
                f"(p = {p_text(p_values[point])})."
            )
        if is_pair:
            count = counted(int(is_significant.sum()), "significant point")
            own.append(f"This pair by itself has {count}, uncorrected for the number of pairs.")
        sentences.append(" ".join(own))
    return sentences


def pose_sentences(effect: Effect) -> list[str]:
    """What the test found for the poses of a joint."""
    if not (poses := effect.poses):
        return []
    sentences = [f"Pose against {poses.reference}, tested by itself: p = {p_text(poses.p_global)}."]
    # Among equal p-values, the clearest change is the largest against its variable's spread.
    spreads = np.array([each.values.std() or 1 for each in poses.variables])
    ranked = np.lexsort((-np.abs(poses.slopes).max(0) / spreads, poses.p_fwe))
    for motion in ("rotation", "shift"):
        at = next(at for at in ranked if poses.variables[at].motion == motion)
        if poses.p_fwe[at] <= ALPHA:
            variable, step = poses.variables[at], int(np.abs(poses.slopes[:, at]).argmax())
            unit = in_unit(variable.unit, effect.response.model.unit)
            change = f"{figure(poses.slopes[step, at] * effect.step_size)} {unit}"
            sentences.append(
                f"The clearest {motion} is of {variable.structure}, by {change} "
                f"{'about' if motion == 'rotation' else 'along'} {variable.axis} "
                f"({step_titles(effect)[step]})."
            )
    return sentences


def effect_remarks(effect: Effect) -> list[str]:
    """What the reader must know to trust the result."""
    remarks, blocks = list(effect.notes), effect.study.blocks
    if blocks and not _has_both_strata(effect):
        each = f'{len(blocks.groups):,} blocks of "{blocks.name}"'
        remarks.append(
            f"Subjects were compared only with others of their own block, in {each}."
            if effect.design.stratum == "within"
            else f"The means of {each} were compared."
        )
    if effect.p_floor > ALPHA / 2:
        remarks.append(
            "There are so few subjects or permutations that no p-value could be below about "
            f"{p_text(effect.p_floor)}."
        )
    return remarks
