"""The flags that `test`, `classify` and `map` share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from .arguments import add_table

_KEYWORDS = """
    table groups block independent categorical continuous skip_missing map size change together
    visits shapes images permutations seed
""".split()  # noqa: SIM905


def add_study_arguments(
    parser: ArgumentParser, permutations: int, *, has_variable: bool = True, together: bool = False
) -> None:
    """Flags that choose the subjects, what is analysed and how it is permuted."""
    _add_response(parser, together)
    group = parser.add_argument_group("subjects")
    add_table(group)
    if has_variable:
        about = (
            "Use only the subjects of this group. Repeat the flag for each group. The first group "
            "is the reference."
        )
        group.add_argument(
            "--group", dest="groups", action="append", default=[], metavar="NAME", help=about
        )
    about = "Treat the numbers in this column as group codes, and not as measurements."
    group.add_argument("--categorical", action="append", default=[], metavar="COLUMN", help=about)
    about = (
        "Treat this column as a measurement, even if it holds only a few whole numbers that look "
        "like group codes."
    )
    group.add_argument("--continuous", action="append", default=[], metavar="COLUMN", help=about)
    about = "Leave out subjects that lack a row, a cell or a visit in the table, and list them."
    group.add_argument("--skip-missing", action="store_true", help=about)
    related = group.add_mutually_exclusive_group()
    about = (
        "The column that identifies repeated measures, such as two scans of one patient. A column "
        "with an obvious name, such as patient, is used automatically."
    )
    related.add_argument("--block", metavar="COLUMN", help=about)
    about = "Treat all subjects as unrelated, even if the table has such a column."
    related.add_argument("--independent", action="store_true", help=about)
    about = (
        f"The number of permutations from which the p-value is computed. Default: {permutations}."
    )
    parser.add_argument("--permutations", type=int, default=permutations, metavar="N", help=about)
    about = "The seed for all random choices. Default: 0."
    parser.add_argument("--seed", type=int, default=0, metavar="N", help=about)


def _add_response(parser: ArgumentParser, together: bool) -> None:
    group = parser.add_argument_group("what is analysed")
    about = (
        "shape, area, asymmetry, intensity (intensity:-1 is 1 mm inside), array:NAME for a point "
        "array of the input meshes, or a CSV file of values. Default: shape."
    )
    group.add_argument("--map", default="shape", metavar="MAP", help=about)
    about = (
        "Analyse each patient's change between the two visits or phases in this column, or their "
        "rate of change if it holds times."
    )
    several = group.add_mutually_exclusive_group()
    several.add_argument("--change", metavar="COLUMN", help=about)
    if together:
        about = "Use each patient's shapes at all the visits or phases in this column together."
        several.add_argument("--together", metavar="COLUMN", help=about)
    about = "Use only this visit. Repeat the flag for each. Change is measured from the first."
    group.add_argument(
        "--visit", dest="visits", action="append", default=[], metavar="NAME", help=about
    )
    about = "Keep or remove size. Default: auto, which keeps it unless the scales are arbitrary."
    about += " For one shape per subject, auto follows the model's alignment." * together
    group.add_argument("--size", choices=("auto", "keep", "remove"), default="auto", help=about)
    about = (
        "The subjects' files or their folder, if they have moved, or other meshes for array:NAME."
    )
    group.add_argument(
        "--shapes", action="append", default=[], type=Path, metavar="PATH", help=about
    )
    about = "A folder of scans named after the subjects, for the map of intensity."
    group.add_argument("--images", type=Path, metavar="FOLDER", help=about)


def study_keywords(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in _KEYWORDS if name in arguments}


def study_inputs(arguments: Namespace) -> list[Path]:
    """The files and folders that the command reads."""
    table = [Path(arguments.map)] * arguments.map.lower().endswith((".csv", ".tsv"))
    given = (arguments.model, arguments.table, arguments.images, *arguments.shapes, *table)
    return list(filter(None, given))
