"""The terms that a report explains. Each page lists those that it uses."""

from __future__ import annotations

import re

# By term: what to look for in a page's text, whatever its case, and the meaning.
_TERMS = {
    "ANOVA": (
        r"\bANOVA",
        "Analysis of variance, which compares the differences between groups with those within.",
    ),
    "Balanced accuracy": (
        "balanced accuracy",
        "The mean of the accuracies within each class, so that a large class cannot dominate.",
    ),
    "Block": (r"\bblocks?\b", "Shapes that are not independent, such as those of one patient."),
    "Cavity": (r"filled \d+ cavit", "A hollow that is wholly enclosed within a shape."),
    "Centroid size": (
        "centroid.size",
        "A measure of overall size: how far a shape's points lie from their centre.",
    ),
    "Compactness": ("compactness", "How little variance a model needs. Lower is better."),
    "Correspondence": (
        "correspond(ence|ing)",
        "Each of the model's points marks the same anatomical place on every subject.",
    ),
    "Cross-validation": (
        r"cross-validation|held.out|\bfold\b",
        "The subjects are split into folds. Each fold is held out in turn, and is judged by what "
        "was learnt from the others.",
    ),
    "Distortion": (
        "distortion",
        "How unevenly a subject's mesh is stretched against the mean. 0 is evenly, and 0.3 means "
        "that a typical edge is about 30% too long or too short.",
    ),
    "False discovery rate (FDR)": (
        r"\bFDR\b|false discovery",
        "A correction for testing many points. Up to 5% of those that it calls significant are "
        "expected to be false.",
    ),
    "Family-wise (FWE)": (
        "family-wise",
        "A stricter correction for testing many points. The chance of even one false point on a "
        "map is 5%.",
    ),
    "Folds of a mesh": (
        r"^folds$|folded",
        "Triangles that are turned over or pass through others. Points there are out of order.",
    ),
    "Generalisation": (
        "generalis(ation|es)",
        "How closely a model reproduces a subject that was left out of it. Lower is better.",
    ),
    "Global p": ("global p|p, global", "The p-value for any effect, whether widespread or local."),
    "Handle": (
        r"\bhandles?\b",
        "A tunnel through a shape or a bridge across it. In a segmentation, a small one is usually "
        "an error.",
    ),
    "Index": (r"\bindex\b", "A map's overall size, as its root mean square over the shape."),
    "Landmark error": (
        "landmark error",
        "How far a method's points carry a landmark from where you placed it. The methods never "
        "see your landmarks, so it tests anatomy.",
    ),
    "Mirrored": (r"\bmirrored", "Reflected to match the other side, as a right bone among lefts."),
    "Mode": (
        r"\bmodes?\b",
        "One way in which the shapes vary together, found by principal component analysis.",
    ),
    "Outlier score": (
        "outlier score",
        "How unlike a model of the other subjects a shape is, in standard deviations.",
    ),
    "Peak": (
        r"\bpeak\b",
        "At a subject's most unusual place, how far it lies outside (+) or inside (−) of where "
        "the rest of its shape leads one to expect.",
    ),
    "Percentile": (
        "percentile",
        "How many in 100 new subjects from the cohort's population would have a lower value.",
    ),
    "Permutation test": (
        "permut|shuffle",
        "The data are shuffled many times. p is the share of shuffles, with the real data counted "
        "as one, that give a result at least as strong.",
    ),
    "Pile-up": (
        "pile-up",
        "Points that have crowded together and left other places bare. It makes a model look "
        "tighter than it is.",
    ),
    "Pose margin": (
        "pose margin",
        "The odds against the next best orientation or side, as a power of ten: 2 is 100 to 1.",
    ),
    "Procrustes alignment": (
        "procrustes",
        "Shapes are shifted, rotated and perhaps scaled onto each other by least squares.",
    ),
    "Rim": (r"open rims?\b", "The edge of an opening in a surface."),
    "ROC area": (
        r"\bROC\b",
        "The chance that a subject of a class scores higher for it than another subject does. "
        "0.5 is chance, and 1 is perfect.",
    ),
    "SD": (r"\bSD\b", "Standard deviation. About 95% of subjects lie within 2 SD of the mean."),
    "Sensitivity and specificity": (
        "sensitivity",
        "The share of a class that is recognised, and the share of the rest that is not mistaken "
        "for it.",
    ),
    "Specificity of a model": (
        "random shapes",
        "How close a model's random shapes come to a real subject. Lower is better.",
    ),
    "Speck": (r"\bspecks?\b", "A small stray piece that is apart from the structure."),
    "Worst miss": (
        "worst miss",
        "How far the furthest part of the input lies outside the subject's mesh.",
    ),
    "z score": (
        "z score",
        "How far a place lies from where it is expected, in the cohort's SD at that place.",
    ),
}


def terms_in(text: str) -> dict[str, str]:
    """The meaning of each term that the lines of `text` use.

    >>> list(terms_in("Removed 2 tiny handles.\\nFolds"))
    ['Folds of a mesh', 'Handle']
    """
    return {
        term: meaning
        for term, (pattern, meaning) in _TERMS.items()
        if re.search(pattern, text, re.IGNORECASE | re.MULTILINE)
    }
