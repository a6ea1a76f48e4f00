"""How a model's corresponding points join up."""

from dataclasses import dataclass, field

import numpy as np

from .arrays import Array, freeze


@dataclass(frozen=True, eq=False)
class Cells:
    """`triangles` (T, 3) for a surface or `lines` (E, 2) for a curve; neither for bare points.

    Triangles wind anticlockwise seen from outside, on the mean and on unmirrored subjects.
    """

    triangles: Array = field(default_factory=lambda: np.empty((0, 3)))
    lines: Array = field(default_factory=lambda: np.empty((0, 2)))

    def __post_init__(self) -> None:
        freeze(self, triangles=np.intp, lines=np.intp)

    @classmethod
    def chain(cls, count: int, closed: bool) -> "Cells":
        """Lines through `count` points in order.

        >>> Cells.chain(3, closed=True).lines.tolist()
        [[0, 1], [1, 2], [2, 0]]
        """
        starts = np.arange(count if closed else count - 1)
        return cls(lines=np.column_stack([starts, (starts + 1) % count]))

    @property
    def edges(self) -> Array:
        """(E, 2) neighbouring points, each pair once."""
        sides = self.triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2)
        return np.unique(np.sort(np.vstack([sides, self.lines]), axis=1), axis=0)

    def mirrored(self) -> "Cells":
        """The same cells wound for a mirrored subject."""
        return Cells(self.triangles[:, ::-1], self.lines)
