"""Which files in a folder were written as a result, and which are the user's."""

import json
from pathlib import Path

RESULT_LIST = ".result-files.json"


def result_files(folder: Path, name: str = RESULT_LIST) -> set[str]:
    """Without a readable list, no file is known to be ours."""
    try:
        return set(json.loads((folder / name).read_bytes()))
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return set()


def model_result_files(folder: Path) -> set[str]:
    """The files of a model's result in `folder`, if it holds one.

    In a copy that has lost its hidden list, none can be told to be the user's.
    """
    if "model.ssm" in (listed := result_files(folder)):
        return listed
    if (folder / "model.ssm").is_file() and (
        (folder / "mean.vtk").is_file() or any(folder.glob("points/*.particles"))
    ):
        return {path.name for path in folder.iterdir()}
    return set()
