"""The column that says which subjects are repeated measures of one patient."""

import re
from collections.abc import Sequence

from ...errors import InputError
from ...io.tables.numbers import is_number
from ...io.tables.reader import Table
from ...io.tables.variables import group_key, missing_cells
from .covariates import column_name

_WHO = "patient|participant|person|individual|ind|animal|mouse|donor|case|specimen|subject|subj|pat"
_IDENTIFIER = re.compile(rf"({_WHO})([\W_]*(id|no|nr|number|code|name))?|id|pid|ptid|rid|mrn", re.I)


def block_column(
    table: Table, block: str | None, used: Sequence[str], notes: list[str]
) -> tuple[str, tuple[str, ...]] | None:
    """The name and cells of the `block` column, or else of one that clearly names patients."""
    if block is not None:
        if (name := column_name(table, block)) in used:
            raise InputError(name, "It is both the block and a variable.", "Give it only once.")
        return name, table.column(name)
    suspects = []
    for name in (name for name in table.columns if name not in used):
        cells = table.column(name)
        filled = [cell for cell, gap in zip(cells, missing_cells(cells), strict=True) if not gap]
        distinct = len(set(map(group_key, filled)))
        # A column named "patient" that has only two values means yes or no, and identifies
        # nobody.
        if not 2 < distinct < len(filled):
            continue
        if _IDENTIFIER.fullmatch(name):
            return name, cells
        if distinct >= max(5, len(cells) / 4) and not any(map(is_number, filled)):
            suspects.append(name)
    for name in suspects:
        notes.append(
            f'Some subjects share their "{name}". If they are related, give it as --block.'
        )
    return None
