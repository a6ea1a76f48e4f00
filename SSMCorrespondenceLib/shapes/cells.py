"""How a model's corresponding points join up."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from .arrays import Array, freeze


@dataclass(frozen=True, eq=False)
class Cells:
    """`triangles` (T, 3) for a surface or `lines` (E, 2) for a curve; neither for bare points.

    Triangles wind anticlockwise seen from outside, on the mean and on unmirrored subjects.
    A model of several structures has their `names`, and in `structures` (N,) each point's place
    among those. Otherwise both are empty.

    Where structures touch, their common boundary is there once. `sides` (T, 2) then gives the
    structure behind each triangle and the one in front of it, or -1 if none is. A point on such a
    boundary counts among the first of its structures. Otherwise `sides` is empty.
    """

    triangles: Array = field(default_factory=lambda: np.empty((0, 3)))
    lines: Array = field(default_factory=lambda: np.empty((0, 2)))
    structures: Array = field(default_factory=lambda: np.empty(0))
    names: tuple[str, ...] = ()
    sides: Array = field(default_factory=lambda: np.empty((0, 2)))

    def __post_init__(self) -> None:
        freeze(self, triangles=np.intp, lines=np.intp, structures=np.intp, sides=np.intp)
        object.__setattr__(self, "names", tuple(self.names))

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

    @property
    def outside(self) -> Array:
        """(U, 3) the triangles without those between structures that touch."""
        return self.triangles[self.sides[:, 1] < 0] if len(self.sides) else self.triangles

    def surface_of(self, structure: int) -> Array:
        """(U, 3) all the triangles round one structure, wound outward from it."""
        if not len(self.sides):
            own = self.structures[self.triangles[:, 0]] == structure if self.names else slice(None)
            return self.triangles[own]
        behind, before = (self.sides == structure).T
        return np.vstack([self.triangles[behind], self.triangles[before, ::-1]])

    def mirrored(self) -> "Cells":
        """The same cells wound for a mirrored subject."""
        return replace(self, triangles=self.triangles[:, ::-1])

    def by_structure(self, count: int) -> dict[str, tuple[Array, "Cells"]]:
        """Each structure's own mesh or curve, in a shape of `count` points.

        By the structure's name, which is empty if it has none: the (K,) numbers of its points, and
        its cells, whose corners count among those K.
        """
        if not self.names:
            return {"": (np.arange(count), self)}
        found = {}
        for number, name in enumerate(self.names):
            own, triangles = self.structures == number, self.surface_of(number)
            numbers = np.union1d(np.flatnonzero(own), triangles)
            lines = numbers.searchsorted(self.lines[own[self.lines[:, 0]]])
            found[name] = numbers, Cells(numbers.searchsorted(triangles), lines)
        return found

    def with_structures(self, structures: Array, names: Sequence[str] = ()) -> "Cells":
        """The same cells, with each point in one of the (N,) `structures`, which count from 0.

        >>> Cells().with_structures(np.array([0, 0, 1])).names
        ('structure 1', 'structure 2')
        """
        numbered = (f"structure {number + 1}" for number in range(structures.max() + 1))
        return replace(self, structures=structures, names=tuple(names or numbered))
