"""Make the HTML report of a saved model.

Writes report.html beside the model, unless --out names a folder.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ...errors import InputError
from ..arguments import add_model
from ..console import Console


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser)
    about = "The folder to write report.html in. Default: the model's folder."
    parser.add_argument("--out", type=Path, metavar="DIR", help=about)
    parser.add_argument("--overwrite", action="store_true", help="Replace an earlier report.html.")


def run(arguments: Namespace, console: Console) -> Path:
    from ...io.storage.result_list import result_files
    from ...model import load_model
    from ...model.input_paths import portable_model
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
    write_page(
        model_page(portable_model(model)), folder / "report.html", overwrite=arguments.overwrite
    )
    adopt(folder, "report.html")
    console.message(f"Report: {folder / 'report.html'}")
    return folder
