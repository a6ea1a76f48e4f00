"""Make the HTML report of a saved model.

Writes report.html beside the model, unless --out names a folder.

The report holds the subjects' names, covariates and shapes, and the inputs of those that are
flagged. Use --anonymous for one that can be passed on.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...errors import InputError
from ..arguments import add_model, add_shapes
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = "The folder to write report.html in. Default: the model's folder."
    parser.add_argument("--out", type=Path, metavar="DIR", help=about)
    parser.add_argument("--overwrite", action="store_true", help="Replace an earlier report.html.")
    about = "Leave out every subject's name, covariates, shape and input."
    parser.add_argument("--anonymous", action="store_true", help=about)
    add_shapes(parser, "The report shows those of flagged subjects.")


def run(arguments: Namespace, console: Console) -> Path:
    from ...io.storage.result_list import result_files
    from ...model import load_model
    from ...present.folder.staging import adopt, check_folder
    from ...present.pages.build import model_page
    from ...present.report.page import is_report, write_page

    model = load_model(arguments.model)
    beside = arguments.model if arguments.model.is_dir() else arguments.model.parent
    folder: Path = arguments.out or beside
    check_folder(folder, overwrite=True)
    if (folder / "report.html").exists() and not arguments.overwrite:
        remedy = "Use --overwrite to replace it, or --out to name another folder."
        raise InputError(folder / "report.html", "It already exists.", remedy)
    # A lone model file has no list of result files, so the page's content shows who wrote it.
    if "report.html" in result_files(folder) or not is_report(folder / "report.html"):
        check_folder(folder, overwrite=True, names=["report.html"])
    page = model_page(model, shapes=arguments.shapes, anonymous=arguments.anonymous)
    # A lone model file may lie in a folder whose name is nobody else's business.
    name = beside.resolve().name if "model.ssm" in result_files(beside) else ""
    if not arguments.model.is_dir() and arguments.model.name != "model.ssm":
        name = arguments.model.stem
    name *= not arguments.anonymous
    write_page(page, folder / "report.html", name=name, overwrite=arguments.overwrite)
    adopt(folder, "report.html")
    console.message(f"Report: {folder / 'report.html'}")
    return folder
