"""How a study treats subjects that are copies of one shape."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import Problem
from ...io.names import listing
from ...io.tables.variables import group_key, missing_cells
from ...model import ShapeModel

_REMEDY = (
    "Correct the table or remove the wrong file, or use --skip-missing to go on without them. "
    "If they are separate scans of one patient, name the patient's column with --block."
)


@dataclass(frozen=True)
class StudyCopies:
    """The copies among a study's subjects.

    Attributes:
        left_out: the reason, by subject.
        conflicts: the shapes whose copies have different values, so that none can be trusted.
        blocks: each member's block, after merging the blocks that share a shape.
    """

    left_out: dict[str, str]
    conflicts: tuple[Problem, ...]
    blocks: tuple[str, ...]

    @classmethod
    def of(
        cls,
        model: ShapeModel,
        columns: Mapping[str, Sequence[str]],
        blocks: Sequence[str] | None,
        incomplete: Collection[str],
        unwanted: Collection[str],
    ) -> StudyCopies:
        """From the cells of the study's `columns` and `blocks`, which have one for each member.

        The `incomplete` subjects lack a value, and the `unwanted` ones are outside the chosen
        groups.
        """
        names = model.names
        rows = [tuple(map(group_key, row)) for row in zip(*columns.values(), strict=True)]
        block_keys = list(map(group_key, blocks or ()))
        sets = defaultdict(list)
        for at, original in enumerate(model.originals.tolist()):
            sets[original].append(at)
        left_out: dict[str, str] = {}
        conflicts = []
        for original, members in sets.items():
            filled = [at for at in members if names[at] not in incomplete]
            filled.sort(key=lambda at: at != original)
            if len(members) == 1 or all(names[at] in unwanted for at in filled):
                continue
            kept = {rows[filled[0]]: filled[0]}
            # Identical shapes from two visits of one patient are both kept, since no change is also
            # a finding.
            for at in filled:
                if block_keys and block_keys[at] == block_keys[filled[0]]:
                    kept.setdefault(rows[at], at)
            if all(rows[at] in kept for at in filled):
                spare = [names[at] for at in members if at not in kept.values()]
                left_out |= dict.fromkeys(spare, "a copy of another subject's shape")
                continue
            differing = zip(columns, zip(*(rows[at] for at in filled), strict=True), strict=True)
            column = next(name for name, cells in differing if len(set(cells)) > 1)
            values = listing([columns[column][at] for at in filled])
            cause = f'They are copies of one shape, but differ in "{column}" ({values}).'
            conflicts.append(Problem(listing([names[at] for at in filled]), cause, _REMEDY))
            reason = f'copies of one shape that differ in "{column}"'
            left_out |= {names[at]: reason for at in members}
        return cls(left_out, tuple(conflicts), _joined(blocks, model) if blocks else ())


def _joined(blocks: Sequence[str], model: ShapeModel) -> tuple[str, ...]:
    # Imported here because it needs scipy, and prediction does not.
    from ...model.copies import merge_blocks_by_copies

    firsts: dict[str, int] = {}
    numbers = [
        at if gap else firsts.setdefault(group_key(cell), at)
        for at, (cell, gap) in enumerate(zip(blocks, missing_cells(blocks), strict=True))
    ]
    joined = merge_blocks_by_copies(np.array(numbers), model.originals)
    named = {joined[at]: blocks[at] for at in reversed(firsts.values())}
    return tuple(named.get(each, "") for each in joined)
