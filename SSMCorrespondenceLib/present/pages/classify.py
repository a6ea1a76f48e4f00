"""What a classification found, in sentences and as a report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace

import numpy as np

from ...analyse.classification.cross_validation import Classification
from ...analyse.classification.linear_classifiers import METHODS
from ...analyse.classification.regression import CrossValidation, Regression
from ...analyse.maps.request import along
from ...shapes import Array
from ...wording import capitalised, counted
from ..folder.analysis import group_sizes, left_out_tables, row_count
from ..report.charts import Series, heatmap, line_chart, scatter_chart, with_layout, with_line
from ..report.null_chart import null_chart
from ..report.page import Badge, Figure, Number, Page, Section, Table
from ..report.shape_view import Slider, shape_view
from ..report.words import ALPHA, figure, p_text
from .classify_methods import classifier_methods, validation
from .frames import frame_of
from .methods import methods_section
from .point_maps import colourings_of
from .test_methods import flagged_alert

SHOWN_DEVIATIONS = 2


def classification_summary(result: Classification) -> list[str]:
    headline, classes = result.headline, result.study.variable.groups
    about = f"For {classes[1]}" if len(classes) == 2 else "Averaged over the classes"
    sentences = [
        f"{_predicts(result)} with a balanced accuracy of "
        f"{result.balanced_accuracy:.1%} (95% interval "
        f"{_span(result.balanced_accuracy_interval)}), where chance is {1 / len(classes):.1%}.",
        f"{result.confusion.trace():,} of {row_count(result.study)} were classified "
        f"correctly by {METHODS[result.method]}, judged by {validation(result)}.",
        f"{about}: sensitivity {headline['sensitivity']:.1%}, specificity "
        f"{headline['specificity']:.1%}, ROC area {headline['roc_area']:.3f}.",
    ]
    return _completed(result, sentences)


def regression_summary(result: Regression) -> list[str]:
    sentences = [
        f"{_predicts(result)} with a mean error of {figure(result.mean_absolute_error)} (95% "
        f"interval {_error_span(result)}), where guessing the mean gives "
        f"{figure(result.error_of_guessing)}.",
        f"R² is {result.r2:.3f} in {row_count(result.study)}, by principal component regression, "
        f"judged by {validation(result)}.",
    ]
    return _completed(result, sentences)


def _span(interval: tuple[float, float]) -> str:
    return "{:.1%} to {:.1%}".format(*interval)


def _error_span(result: Regression) -> str:
    return " to ".join(map(figure, result.mean_absolute_error_interval))


def _predicts(result: CrossValidation) -> str:
    response = result.response
    size = f", with size {'kept' if response.request.keeps_size else 'removed'},"
    size *= response.follows_size
    return f"{capitalised(response.title)}{size} predicts {result.study.variable.name}"


def _completed(result: CrossValidation, sentences: list[str]) -> list[str]:
    """With the comparison against chance in second place, and the remarks at the end."""
    if (p_value := result.p_value) is not None:
        verdict = "This is" if p_value <= ALPHA else "This is not shown to be"
        shuffles = counted(len(result.null), "shuffle")
        sentences.insert(
            1, f"{verdict} better than chance: p = {p_text(p_value)}, from {shuffles}."
        )
    if not result.classifier:
        sentences.append("No classifier is saved, as `predict` takes only shapes at named visits.")
    return [*sentences, *result.response.notes]


def pattern_maps(result: CrossValidation) -> dict[str, Array]:
    """By title, the (N,) map at `SHOWN_DEVIATIONS` towards each class, at each visit."""
    response, visits = result.response, result.study.visits
    names = visits.variable.groups if visits and not visits.is_change else ()
    parts = [f", at {name}" for name in names] or [""]
    patterns = SHOWN_DEVIATIONS * result.patterns
    patterns = patterns.reshape(len(patterns), len(parts), len(response.mean), -1)
    if response.choice is None:
        patterns = along(patterns, response.normals)
    return {
        f"{title}{part}": response.shown(values)
        for title, own in zip(pattern_titles(result), patterns, strict=True)
        for part, values in zip(parts, own, strict=True)
    }


def pattern_titles(result: CrossValidation) -> list[str]:
    variable = result.study.variable
    return [f"Towards {each}" for each in variable.groups or [f"higher {variable.name}"]]


def has_shapes(result: CrossValidation) -> bool:
    """Whether the `patterns` are displacements of the mean shape."""
    return result.response.choice is None and not result.study.visits


def regression_page(result: Regression) -> Page:
    study, name = result.study, result.study.variable.name
    facts = {
        "Subjects": len(study.names),
        "Held-out R²": f"{result.r2:.3f}",
        f"Mean error (95% interval {_error_span(result)})": figure(result.mean_absolute_error),
        "Mean error of guessing": figure(result.error_of_guessing),
    }
    true, ends = study.variable.values, np.percentile(study.variable.values, [0, 100])
    series = [Series("Subjects", true, result.predicted, subjects=study.names)]
    chart = scatter_chart("Held-out predictions", series, f"True {name}", f"Predicted {name}")
    chart = replace(chart, reveals=[f"their {name}"])
    blocks = [with_line(chart, "No error", ends, ends), *_against_chance(result, "R²")]
    rows = [
        [study.names[at], true[at], result.predicted[at], result.errors[at]]
        for at in np.argsort(-np.abs(result.errors), kind="stable")
    ]
    table = Table(["Subject", "True", "Predicted", "Error"], rows, "Worst first")
    text = f"Every figure is for subjects that were held out, by {validation(result)}."
    sections = [
        Section("Performance", text, blocks),
        _direction(result),
        Section("Subjects", "", [table, *left_out_tables(study)]),
    ]
    return _page(result, f"Predicting {name}", regression_summary(result), facts, sections)


def _page(
    result: CrossValidation,
    title: str,
    summary: Sequence[str],
    facts: Mapping[str, object],
    sections: Sequence[Section],
) -> Page:
    if result.p_value is not None:
        facts = {**facts, "Permutation p": p_text(result.p_value)}
    model = result.response.model
    sections = [*sections, methods_section(model, classifier_methods(result))]
    lead = " ".join(summary[:2])
    alerts = flagged_alert(result.response)
    alerts += result.response.notes
    return Page(title, lead, facts, sections, alerts, frame_of(model))


def _against_chance(result: CrossValidation, measure: str) -> list[Figure]:
    if result.p_value is None:
        return []
    return [null_chart("Against chance", result.null, result.merit, result.p_value, measure)]


def classification_page(result: Classification) -> Page:
    balanced, plain = result.balanced_accuracy_interval, result.accuracy_interval
    facts = {
        "Subjects": len(result.scores),
        f"Balanced accuracy (95% interval {_span(balanced)})": f"{result.balanced_accuracy:.1%}",
        f"Accuracy (95% interval {_span(plain)})": f"{result.accuracy:.1%}",
        "ROC area": f"{result.headline['roc_area']:.3f}",
    }
    sections = [_performance(result), _direction(result), _subjects(result)]
    title = f"Classifying {result.study.variable.name}"
    return _page(result, title, classification_summary(result), facts, sections)


def _performance(result: Classification) -> Section:
    classes = result.study.variable.groups
    shown = [1] if len(classes) == 2 else range(len(classes))
    curves = [Series(classes[place], *result.roc(place)) for place in shown]
    roc = line_chart("ROC curve", curves, "1 − specificity", "Sensitivity")
    rates = np.column_stack(list(result.by_class.values()))
    rows = [
        [name, size, *(Number(rate, ".3f") for rate in own)]
        for (name, size), own in zip(group_sizes(result.study).items(), rates, strict=True)
    ]
    header = ["Class", "Subjects", "Sensitivity", "Specificity", "ROC area"]
    blocks: list[Figure | Table] = [
        heatmap("Confusion matrix", result.confusion, classes, classes, "Predicted", "True"),
        with_line(roc, "Chance", [0, 1], [0, 1]),
        *_against_chance(result, "Balanced accuracy"),
        Table(header, rows, "Each class against the rest"),
    ]
    text = (
        f"Every figure is for subjects that were held out, by {validation(result)}. Each fold "
        f"found its own modes, and used a median of {np.median(result.fold_modes):.0f} of them "
        f"for {METHODS[result.method]}. Trained on all subjects, it uses "
        f"{counted(result.modes, 'mode')}."
    )
    return Section("Performance", text, blocks)


def _direction(result: CrossValidation) -> Section:
    response, model = result.response, result.response.model
    if has_shapes(result):
        pairs = list(zip(pattern_titles(result), result.patterns, strict=True))
        sliders = [
            Slider(
                title, pattern, start=SHOWN_DEVIATIONS * (place == 0), stops=_stops(title, pairs)
            )
            for place, (title, pattern) in enumerate(pairs[1:] if len(pairs) == 2 else pairs)
        ]
        caption = "Red lies outside the mean, and blue inside."
        view = shape_view(
            "", model.mean, model.cells, sliders, caption=caption, exclusive=len(sliders) > 1
        )
    else:
        maps = pattern_maps(result)
        titles = [f"{title}, {SHOWN_DEVIATIONS} SD" for title in maps]
        values = np.array([*maps.values()])
        # Vectors are shown as their lengths.
        is_signed = response.normals is not None or response.choice is not None
        colourings = colourings_of(response, titles, values, response.unit, is_signed)
        view = shape_view("", model.mean, model.cells, (), colourings)
    text = f"How {response.title} varies with the classifier's score, in SD of that score."
    if result.p_value is not None and result.p_value > ALPHA:
        text += " The classifier is not shown to be better than chance, so this may be noise."
    return Section("Discriminating direction", text, [view])


def _stops(title: str, patterns: Sized) -> dict[str, float] | None:
    """Among three or more classes, the mean is shown beside a step towards each."""
    towards = {"Mean": 0.0, f"{title}, {SHOWN_DEVIATIONS} SD": SHOWN_DEVIATIONS}
    return towards if len(patterns) > 2 else None


def _subjects(result: Classification) -> Section:
    study, classes = result.study, result.study.variable.groups
    labels, predicted, names = study.variable.values, result.scores.argmax(1), np.array(study.names)
    two = len(classes) == 2
    x, y = result.margins(1), np.arange(1, len(names) + 1) if two else result.margins(2)
    series = [
        Series(name, x[own], y[own], subjects=names[own].tolist())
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
    chart = replace(chart, reveals=[f"their {study.variable.name}"])
    text = "A score above zero favours that class over all the others together."
    return Section("Subjects", text, [chart, table, *left_out_tables(study)])
