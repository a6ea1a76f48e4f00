"""Fit new subjects to a model, and say how unusual each is, and where.

Writes each subject's corresponding points and mesh, as `build` does, and its
scores on the modes. A percentile compares it with the model's cohort, and maps
show where it differs. The model is not changed.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import print_summary
from ..arguments import add_landmarks_and_images, workers_from
from ..console import Console
from ..inputs import cohort_from
from ..new_subjects import add_new_subjects, load_model_and_overrides


def add_arguments(parser: ArgumentParser) -> None:
    add_new_subjects(parser, "orientation")
    add_landmarks_and_images(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...pipeline.assess import assess
    from ...present.fit_results import write_assessment

    model, overrides = load_model_and_overrides(arguments)
    cohort = cohort_from(arguments, overrides.get("labels", model.labels), console)
    found = assess(model, cohort, workers_from(arguments, console.progress), **overrides)
    out, report = arguments.out, arguments.report
    summary = write_assessment(found, out, arguments.overwrite, report, inputs=arguments.inputs)
    print_summary(console, summary, out, report)
