"""Complete partial shapes from a model, with the uncertainty of each point.

A part may be an open mesh, a label volume that was cut off, or a stretch of an
outline, in any position and orientation. The completed shape is written in the
coordinates of the part.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import print_summary
from ..arguments import workers_from
from ..console import Console
from ..inputs import cohort_from
from ..new_subjects import add_new_subjects, load_model_and_overrides


def add_arguments(parser: ArgumentParser) -> None:
    add_new_subjects(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...pipeline.complete import complete
    from ...present.complete_results import write_completions

    model, overrides = load_model_and_overrides(arguments)
    workers = workers_from(arguments, console.progress, cache=False)
    cohort = cohort_from(arguments, overrides.get("labels", model.labels), console)
    found = complete(model, cohort, workers, **overrides)
    out, report = arguments.out, arguments.report
    summary = write_completions(found, out, arguments.overwrite, report, inputs=arguments.inputs)
    print_summary(console, summary, out, report)
