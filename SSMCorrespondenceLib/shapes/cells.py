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
        first, second = np.vstack([sides, self.lines]).astype(np.int64).T
        keys = np.sort(np.minimum(first, second) << 32 | np.maximum(first, second))
        return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], 1 << 32))

    @property
    def welded(self) -> bool:
        """Whether structures share the points on their common boundaries."""
        return bool(len(self.sides))

    @property
    def outside(self) -> Array:
        """(U, 3) the triangles without those between structures that touch."""
        return self.triangles[self.sides[:, 1] < 0] if self.welded else self.triangles

    def surface_of(self, structure: int) -> Array:
        """(U, 3) all the triangles round one structure, wound outward from it."""
        if not self.welded:
            own = self.structures[self.triangles[:, 0]] == structure if self.names else slice(None)
            return self.triangles[own]
        behind, before = (self.sides == structure).T
        return np.vstack([self.triangles[behind], self.triangles[before, ::-1]])

    def wound(self, mirrored: bool) -> "Cells":
        """These cells, wound for a subject that is or is not `mirrored` against the model."""
        return self.mirrored() if mirrored else self

    def mirrored(self) -> "Cells":
        """The same cells wound for a mirrored subject."""
        return replace(self, triangles=self.triangles[:, ::-1])

    def by_structure(self, count: int) -> dict[str, tuple[Array, "Cells"]]:
        """Each structure's own mesh or curve, in a shape of `count` points.

        By the structure's name, which is empty if it has none: the (K,) numbers of its points, and
        its cells, whose corners count among those K. A shared point is in each of its structures.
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

    def apart(self, count: int) -> tuple[Array, "Cells"]:
        """Every structure on points of its own, as if none touched, in a shape of `count` points.

        Returns the (V,) point that each vertex is, and the cells on those vertices. The points
        themselves come first, and then a copy for each further structure that one lies on.
        """
        if not self.welded:
            return np.arange(count), self
        surfaces = [self.surface_of(number) for number in range(len(self.names))]
        triangles = np.vstack(surfaces)
        owners = np.arange(len(surfaces)).repeat(list(map(len, surfaces)))[:, None]
        copied = self.structures[triangles] != owners
        copies, places = np.unique((owners * count + triangles)[copied], return_inverse=True)
        triangles[copied] = count + places
        structures = np.append(self.structures, copies // count)
        numbers = np.append(np.arange(count), copies % count)
        return numbers, Cells(triangles, structures=structures, names=self.names)

    def without_others(self, chosen: Sequence[int]) -> "Cells":
        """Welded cells as if there were only the `chosen` structures. No number changes."""
        sides = np.where(np.isin(self.sides, chosen), self.sides, -1)
        turned, kept = sides[:, :1] < 0, sides.max(1) >= 0
        triangles = np.where(turned, self.triangles[:, ::-1], self.triangles)[kept]
        sides = np.where(turned, sides[:, ::-1], sides)[kept]
        return replace(self, triangles=triangles).with_sides(sides, self.structures)

    def with_sides(self, sides: Array, structures: Array) -> "Cells":
        """The same triangles between these (T, 2) `sides`, with each point in its first structure.

        A point on no triangle keeps its value in the (N,) `structures`.
        """
        structures = structures.copy()
        structures[self.triangles] = sides.max(initial=0)
        np.minimum.at(structures, self.triangles, sides[:, :1])
        return replace(self, structures=structures, sides=sides)

    def structure_named(self, name: object) -> int | None:
        """The number of the structure with this name, in upper or lower case, or label value."""
        spellings = str(name).casefold(), f"label {name}"
        return next((at for at, e in enumerate(self.names) if e.casefold() in spellings), None)

    def with_structures(self, structures: Array, names: Sequence[str] = ()) -> "Cells":
        """The same cells, with each point in one of the (N,) `structures`, which count from 0.

        >>> Cells().with_structures(np.array([0, 0, 1])).names
        ('structure 1', 'structure 2')
        """
        # A structure that lies wholly among earlier ones has no point of its own.
        count = max(structures.max(), self.sides.max(initial=0)) + 1
        numbered = (f"structure {number + 1}" for number in range(count))
        return replace(self, structures=structures, names=tuple(names or numbered))
