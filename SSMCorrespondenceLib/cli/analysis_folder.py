"""Before and after a command that writes an analysis."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import InputError
from .console import Console


def check_apart(out: Path, sources: Sequence[Path], overwrite: bool) -> None:
    """Refuse a folder that cannot take a result, or whose own result the command reads.

    Overwriting would retire that result, and with it a model that took long to build.
    """
    from ..io.result_list import result_files
    from ..present.staging import check_folder

    home = out.resolve()
    owned = {up for name in result_files(home) for up in (home / name, *(home / name).parents)}
    if any(path in owned and path.is_relative_to(home) for path in map(Path.resolve, sources)):
        remedy = f"Choose a folder of its own, such as {out / 'analysis'}."
        raise InputError(out, "It holds the result that this command reads.", remedy)
    check_folder(out, overwrite=overwrite)


def tell(console: Console, summary: Sequence[str], out: Path, report: bool = False) -> None:
    for sentence in summary:
        console.message(sentence)
    console.message(f"Results: {out}")
    if report and (out / "report.html").exists():
        console.message(f"Report: {out / 'report.html'}")
