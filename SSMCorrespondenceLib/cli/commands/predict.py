"""Predict the class or number of new subjects with a saved classifier.

First bring the subjects into correspondence with `fit`, using the model that
the classifier was trained on. Any subject that cannot be used is listed, and the
others are still predicted.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_output
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    about = "A classifier.ssmc, or the result folder of `classify` that holds it."
    parser.add_argument("classifier", type=Path, metavar="CLASSIFIER", help=about)
    about = "The points folder that `fit` or `build` wrote, or .particles files from it."
    parser.add_argument("points", nargs="+", type=Path, metavar="POINTS", help=about)
    about = "For a classifier of several visits, a CSV table of each subject's patient and visit."
    parser.add_argument("--table", type=Path, metavar="CSV", help=about)
    add_output(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.classification.classifier import load_classifier
    from ...analyse.classification.prediction import predict
    from ...present.predict_results import write_predictions

    out, overwrite = arguments.out, arguments.overwrite
    sources = [arguments.classifier, *arguments.points, *filter(None, [arguments.table])]
    check_output_folder(out, sources, overwrite)
    classifier = load_classifier(arguments.classifier)
    found = predict(classifier, arguments.points, console.progress, table=arguments.table)
    summary = write_predictions(classifier, found, out, overwrite, arguments.report)
    print_summary(console, summary, out, arguments.report)
