"""Checks an analysis's output folder before it runs, and prints its summary afterwards."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from .console import Console


def check_output_folder(out: Path, sources: Sequence[Path], overwrite: bool) -> None:
    """Refuse a folder that cannot take a result, or whose own result the command reads.

    Overwriting would remove that result, and with it a model that may have taken long to build.
    """
    from ..io.storage.result_list import result_files
    from ..present.folder.staging import check_folder, inputs_among

    listed = {name for name in result_files(out) if (out / name).exists()}
    is_source = listed and out.resolve() in map(Path.resolve, sources)
    if is_source or inputs_among(out, listed, sources):
        remedy = f"Choose a folder of its own, such as {out / 'analysis'}."
        raise InputError(out, "It holds the result that this command reads.", remedy)
    # The new result will probably use the last one's file names, so report any clash now.
    check_folder(out, overwrite=overwrite, names=listed if "result.json" in listed else ())


def print_summary(
    console: Console, summary: Sequence[str], out: Path, report: bool = False
) -> None:
    for sentence in summary:
        console.message(sentence)
    console.message(f"Results: {out}")
    if report and (out / "report.html").exists():
        console.message(f"Report: {out / 'report.html'}")
