"""What a classification found, in sentences and as a report."""

from __future__ import annotations

import numpy as np

from ...analyse.classification.cross_validation import Classification
from ...analyse.classification.linear_classifiers import METHODS
from ...wording import counted
from ..folder.analysis import group_sizes, left_out_tables, p_text
from ..report.charts import Series, heatmap, line_chart, scatter_chart, with_layout
from ..report.null_chart import null_chart
from ..report.page import Badge, Figure, Number, Page, Section, Table
from ..report.shape_view import Slider, shape_view

SHOWN_DEVIATIONS = 2


def validation(result: Classification) -> str:
    count, blocks = int(result.folds.max()) + 1, result.study.blocks
    if count == result.study.units.max() + 1:
        return f"leaving out one {blocks.name if blocks else 'subject'} at a time"
    return f"{count}-fold cross-validation" + (f", grouped by {blocks.name}" if blocks else "")


def classification_summary(result: Classification) -> list[str]:
    classifier, headline = result.classifier, result.headline
    classes = classifier.classes
    about = f"For {classes[1]}" if len(classes) == 2 else "Averaged over the classes"
    sentences = [
        f"Shape predicts {classifier.target} with a balanced accuracy of "
        f"{result.balanced_accuracy:.1%}, where chance is {1 / len(classes):.1%}.",
        f"{result.confusion.trace():,} of {counted(len(result.scores), 'subject')} were classified "
        f"correctly by {METHODS[classifier.method]}, judged by {validation(result)}.",
        f"{about}: sensitivity {headline['sensitivity']:.1%}, specificity "
        f"{headline['specificity']:.1%}, ROC area {headline['roc_area']:.3f}.",
    ]
    if (p_value := result.p_value) is not None:
        verdict = "This is" if p_value <= 0.05 else "This is not shown to be"
        shuffles = counted(len(result.null), "shuffle")
        sentences.insert(
            1, f"{verdict} better than chance: p = {p_text(p_value)}, from {shuffles}."
        )
    return [*sentences, *result.study.notes]


def classification_page(result: Classification) -> Page:
    facts = {
        "Subjects": len(result.scores),
        "Balanced accuracy": f"{result.balanced_accuracy:.1%}",
        "Accuracy": f"{result.accuracy:.1%}",
        "ROC area": f"{result.headline['roc_area']:.3f}",
    }
    if result.p_value is not None:
        facts["Permutation p"] = p_text(result.p_value)
    sections = [_performance(result), _direction(result), _subjects(result)]
    subtitle = " ".join(classification_summary(result)[:2])
    return Page(
        f"Classifying {result.classifier.target}", subtitle, facts, sections, result.study.notes
    )


def _performance(result: Classification) -> Section:
    classes = result.classifier.classes
    shown = [1] if len(classes) == 2 else range(len(classes))
    curves = [Series(classes[place], *result.roc(place)) for place in shown]
    chance = Series("Chance", [0.0, 1.0], [0.0, 1.0], dashed=True)
    rates = np.column_stack(list(result.by_class.values()))
    rows = [
        [name, size, *(Number(rate, ".3f") for rate in own)]
        for (name, size), own in zip(group_sizes(result.study).items(), rates, strict=True)
    ]
    header = ["Class", "Subjects", "Sensitivity", "Specificity", "ROC area"]
    blocks: list[Figure | Table] = [
        heatmap("Confusion matrix", result.confusion, classes, classes, "Predicted", "True"),
        line_chart("ROC curve", [*curves, chance], "1 − specificity", "Sensitivity"),
        Table(header, rows, "Each class against the rest"),
    ]
    if len(result.null):
        blocks.insert(
            2,
            null_chart(
                "Against chance", result.null, result.balanced_accuracy, "Balanced accuracy"
            ),
        )
    text = (
        f"Every figure is for subjects that were held out, by {validation(result)}. Each fold "
        f"found its own modes, and used a median of {np.median(result.fold_modes):.0f} of them "
        f"for {METHODS[result.classifier.method]}. The saved classifier uses all subjects, and "
        f"{counted(result.modes, 'mode')}."
    )
    return Section("Performance", text, blocks)


def _direction(result: Classification) -> Section:
    classifier = result.classifier
    pairs = list(zip(classifier.classes, result.patterns, strict=True))
    sliders = [
        Slider(f"Towards {name}", pattern, start=SHOWN_DEVIATIONS * (place == 0))
        for place, (name, pattern) in enumerate(pairs[1:] if len(pairs) == 2 else pairs)
    ]
    text = "How shape changes with the classifier's score, in standard deviations of that score."
    caption = "Red lies outside the mean, and blue inside."
    view = shape_view("", classifier.mean, classifier.cells, sliders, caption=caption)
    return Section("Discriminating direction", text, [view])


def _subjects(result: Classification) -> Section:
    study, classes = result.study, result.classifier.classes
    labels, predicted, names = study.variable.values, result.scores.argmax(1), np.array(study.names)
    two = len(classes) == 2
    x, y = result.margins(1), np.arange(1, len(names) + 1) if two else result.margins(2)
    series = [
        Series(name, x[own], y[own], labels=names[own].tolist())
        for place, name in enumerate(classes)
        for own in [labels == place]
    ]
    y_title = "Subject" if two else f"Score for {classes[2]}"
    chart = scatter_chart("Held-out scores", series, f"Score for {classes[1]}", y_title)
    margins = np.choose(labels, [result.margins(place) for place in range(len(classes))])
    rows = [
        [
            *(study.names[at], classes[labels[at]]),
            Badge(classes[predicted[at]], "good" if predicted[at] == labels[at] else "warning"),
            Number(margins[at], "z.2f"),
        ]
        for at in np.argsort(margins, kind="stable")
    ]
    table = Table(
        ["Subject", "True", "Predicted", "Score for true class"], rows, "Worst first", wide=False
    )
    chart = with_layout(chart, xaxis={"zeroline": True}, yaxis={"zeroline": not two})
    text = "A score above zero favours that class over all the others together."
    return Section("Subjects", text, [chart, table, *left_out_tables(study)])
