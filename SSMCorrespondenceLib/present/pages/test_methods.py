"""How a test or a map was made, in the words of a paper, and on which doubtful subjects."""

from __future__ import annotations

from ...analyse.quality.verdicts import judge
from ...analyse.statistics.effects import Effect
from ...analyse.statistics.response import Response
from ...wording import counted
from ..folder.analysis import group_sizes, row_count
from ..report.page import Alert, alert
from ..report.words import in_words
from .methods import alignment_sentence
from .test_summary import shown_amounts

_REARRANGED = {
    "subjects": "the subjects' residuals were permuted",
    "between": "the blocks' means were weighted by their precision, and their residuals permuted",
    "within": "each block's mean was removed, and its residuals were permuted within it",
}
_FLIPPED = "each block's mean was removed, and the signs of its residuals were flipped at random"
CORRECTED = (
    "The family-wise error rate over the points was controlled at 5% by the permutation "
    "distribution of the maximum statistic (Westfall and Young), and the false discovery rate by "
    "the Benjamini–Hochberg procedure."
)


def flagged_alert(response: Response) -> list[str | Alert]:
    """Of the subjects that took part, those that the build marked for checking."""
    used = {each.name for each in response.request.members}
    flagged = [each.name for each in judge(response.model) if each.flagged and each.name in used]
    return alert("The result includes {} that the model's report marks for checking:", flagged)


def response_sentences(response: Response) -> list[str]:
    """What was aligned, and what was then analysed."""
    study, sentences = response.study, []
    if response.follows_size:
        sentences.append(alignment_sentence(response.model, response.request.keeps_size))
    sizes = in_words([f"{size:,} {group}" for group, size in group_sizes(study).items()])
    sentences.append(
        f"The analysis was of {response.title} in {row_count(study)}{f' ({sizes})' * bool(sizes)}."
    )
    if response.unit == "%":
        sentences.append("Its logarithm was analysed, and differences are given as percentages.")
    if study.left_out:
        sentences.append(f"It left out {counted(len(study.left_out), 'subject')}.")
    if study.blocks:
        sentences.append(f"Shapes with the same {study.blocks.name} formed a block.")
    return sentences


def effect_methods(effect: Effect) -> list[str]:
    study, response, design = effect.study, effect.response, effect.design
    adjusted = in_words([each.name for each in study.adjust])
    shuffling = _FLIPPED if design.flips_blocks else _REARRANGED[design.stratum]
    size = f", with size {'kept' if response.tests_size else 'removed'}," * response.follows_size
    sentences = [
        *response_sentences(response),
        f"A linear model gave the effect of {study.variable.name}"
        f"{f', adjusted for {adjusted}' * bool(adjusted)}.",
        f"It was tested by {counted(effect.permutations, 'permutation')} (Freedman–Lane; seed "
        f"{effect.seed}), in which {shuffling}.",
        "The statistic was an F ratio that allows for unequal variances (HC2).",
        f"The global p-value{size} combines that of the whole (Procrustes ANOVA) with that of the "
        "strongest point, by the permutation distribution of the smaller of the two.",
    ]
    if effect.slopes is not None:
        way = "in all directions" if effect.normals is None else "along the mean's outward normal"
        sentences.append(f"Each of the {len(effect.mean):,} points was tested {way}.")
    sentences.append(CORRECTED)
    if len(groups := study.variable.groups) > 2:
        sentences.append(
            f"Each group was also tested against {groups[0]} alone, without correction for the "
            "number of pairs."
        )
    if effect.others:
        sentences.append("Terms were tested with type II sums of squares.")
    if shown_amounts(effect):
        sentences.append("The 95% intervals have Bell and McCaffrey's degrees of freedom.")
    return sentences
