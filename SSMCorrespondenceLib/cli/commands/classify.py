"""Train a classifier on shape, and measure it by cross-validation.

Writes its accuracy on subjects that it was not trained on, a permutation p-value,
the shapes along the direction that separates the groups, and the classifier
itself, which `predict` applies to new subjects.
"""

from argparse import ArgumentParser, Namespace

from ..analysis_folder import check_output_folder, print_summary
from ..arguments import add_model, add_output, positive
from ..console import Console
from ..study_arguments import add_study_arguments, study_inputs, study_keywords


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument(
        "--target",
        required=True,
        metavar="COLUMN",
        help="The column to predict: classes, or a number.",
    )
    about = "Logistic regression, linear discriminant analysis or a linear SVM. Default: lda."
    parser.add_argument("--method", choices=("logistic", "lda", "svm"), default="lda", help=about)
    about = (
        "The number of cross-validation folds, or loo for leave-one-out. Default: loo for up to "
        "100 subjects, and 10 folds for more."
    )
    parser.add_argument("--folds", type=_folds, metavar="N", help=about)
    add_study_arguments(parser, permutations=1000, together=True)
    add_output(parser)


def run(arguments: Namespace, console: Console) -> None:
    from ...analyse.classification.cross_validation import classify
    from ...model import load_model
    from ...present.classify_results import write_classification

    out, overwrite = arguments.out, arguments.overwrite
    check_output_folder(out, study_inputs(arguments), overwrite)
    result = classify(
        load_model(arguments.model),
        arguments.target,
        method=arguments.method,
        folds=arguments.folds,
        progress=console.progress,
        **study_keywords(arguments),
    )
    summary = write_classification(result, out, overwrite, arguments.report)
    print_summary(console, summary, out, arguments.report)


def _folds(text: str) -> int | str:
    return "loo" if text.lower() == "loo" else positive(text)
