"""Paragraphs for a paper's methods, with the settings that were really used."""

from __future__ import annotations

from collections.abc import Sequence

from ... import __version__
from ...model import ShapeModel
from ...options import BASELINES, METHODS
from ...wording import counted
from ..report.page import Block, Prose, Section
from ..report.words import in_words

_STARTS = {
    "sphere": "a spherical parameterisation",
    "free": "a non-rigid registration of a template",
    "curve": "equal spacing",
}


def methods_section(
    model: ShapeModel, analysis: Sequence[str], blocks: Sequence[Block] = (), text: str = ""
) -> Section:
    """How the model's points were found, the sentences on the `analysis`, and further `blocks`."""
    prose = Prose([" ".join(_correspondence(model)), " ".join(analysis)], "For a paper")
    return Section("Methods", text, [prose, *blocks])


def alignment_sentence(model: ShapeModel, keeps_size: bool | None = None) -> str:
    """What was removed before shapes were compared. By default size is as in the model."""
    keeps_size = model.alignment == "rigid" if keeps_size is None else keeps_size
    what = "Each structure was aligned by itself" if model.aligns_each else "Shapes were aligned"
    removed = (
        "position and orientation but kept size" if keeps_size else "position, orientation and size"
    )
    base = f" {model.record['aligned_on']}" if "aligned_on" in model.record else ""
    return f"{what} by generalised Procrustes analysis, which removed {removed}.{base}"


def _correspondence(model: ShapeModel) -> list[str]:
    record, members = model.record, model.members
    options = record.get("options", {})
    version = record.get("versions", {}).get("SSMCorrespondence")
    whole = model.region.whole_points.shape[1] if model.region else len(model.mean)
    labels, names = options.get("labels", ()), model.cells.names
    sentences = [
        f"The shapes of {counted(len(members), 'subject')} were modelled with SSMCorrespondence "
        f"{version or __version__}, each by {counted(whole, 'corresponding point')}."
    ]
    if len(names) > 1:
        sentences.append(f"The structures were {in_words(names)}.")
    elif labels:
        sentences.append(f"The structure was label{'s' * (len(labels) > 1)} {in_words(labels)}.")
    if mirrored := sum(each.mirrored for each in members):
        sentences.append(f"Shapes of the other side ({mirrored:,}) were mirrored.")
    if "trimmed_ends" in record:
        sentences.append("All were trimmed to the extent that every scan reached.")
    sentences += placing_sentences(model)
    if copies := len(members) - len(model.counted):
        sentences.append(f"Copies of other subjects ({copies:,}) were not counted.")
    return [*sentences, *filter(None, [record.get("region")])]


def placing_sentences(model: ShapeModel) -> list[str]:
    """How the points were brought into correspondence."""
    record = model.record
    options = record.get("options", {})
    if "domain" not in record:
        return ["The points were given already in correspondence."]
    method, start = options.get("method", ""), _STARTS.get(record["domain"], "a first match")
    if method == "closest":
        return ["The points were matched to a typical subject by iterative closest points."]
    if method in BASELINES or method not in METHODS:
        return [f"The points were placed by {start}."]
    weights = {
        "surface normals" if len(model.cells.triangles) else "local shape": options.get("anatomy"),
        "scan intensities": options.get("appearance"),
        "curvature": options.get("curvature_cost"),
    }
    terms = [f"{name} (weight {weight:g})" for name, weight in weights.items() if weight]
    terms += [counted(record.get("landmarks", 0), "landmark")] * bool(record.get("landmarks"))
    guided = f" It was also guided by {in_words(terms)}." * bool(terms)
    sentences = [
        f"Correspondence started from {start}, and was optimised group-wise, with "
        f"{METHODS[method]} as the objective.{guided}"
    ]
    if (core := record.get("optimised_together", len(model.members))) < len(model.counted):
        sentences.append(f"{core:,} subjects were optimised together, and the rest fitted to them.")
    return sentences
