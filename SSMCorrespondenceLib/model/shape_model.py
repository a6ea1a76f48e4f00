"""The immutable shape model, one class for outlines and surfaces."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from itertools import compress
from os import PathLike
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from ..errors import InputError
from ..geometry.similarity import Similarity, angle_between, rms_radius, unmirrored
from ..shapes.arrays import Array, freeze, frozen
from ..shapes.cells import Cells
from ..shapes.length_units import MILLIMETRES
from ..shapes.member import Member
from ..shapes.record import BuildRecord
from .file import read_model_file, write_model_file
from .grouping import Grouping, PiecewisePose
from .input_paths import located_model, portable_model
from .pca import principal_components
from .region import Region
from .regression import solve_bayesian_regression


@dataclass(frozen=True, eq=False, repr=False)
class ShapeModel:
    """A mean shape and its modes of variation, in LPS mm. Coefficients are standard deviations.

    Attributes:
        mean: (N, 3).
        modes: (M, N, 3), orthonormal as flat vectors.
        variances: (M,) mm², falling.
        cells: how the points join.
        alignment: "similarity" or "rigid".
        members: the subjects that it was built from.
        record: how it was built, as JSON values; docs/model-file.md lists the keys.
        attachments: arrays that fitting and image search need, by name.
        grouping: the points that it is aligned on; None if that is all of them together.
        region: its place on the whole shapes, if it models only a part of them.

    >>> square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])
    >>> members = [Member(f"width {w}", square * [w, 1, 1]) for w in (1, 2, 3)]
    >>> model = ShapeModel.from_members(members, alignment="rigid")
    >>> model.rank, model.variances.round(6).tolist()
    (1, [1.0])
    """

    mean: Array
    modes: Array
    variances: Array
    cells: Cells = field(default_factory=Cells)
    alignment: str = "similarity"
    members: tuple[Member, ...] = ()
    record: BuildRecord = field(default_factory=BuildRecord)
    attachments: Mapping[str, Array] = field(default_factory=dict)
    grouping: Grouping | None = None
    region: Region | None = None

    def __post_init__(self) -> None:
        freeze(self, mean=float, modes=float, variances=float)
        attachments = {name: frozen(array) for name, array in self.attachments.items()}
        object.__setattr__(self, "attachments", attachments)

    @classmethod
    def from_members(
        cls,
        members: Sequence[Member],
        cells: Cells | None = None,
        alignment: str = "similarity",
        **more: Any,
    ) -> ShapeModel:
        """Align subjects that are already in correspondence, and find their modes.

        A shape that occurs more than once counts once in the mean and modes. Its copies remain
        members. Copies are judged on the whole shapes, so the same bones in another posture are
        not copies.
        """
        cells, grouping, region = cells or Cells(), more.get("grouping"), more.get("region")
        wholes, joins = (region.wholes(members), region.whole_cells) if region else (members, cells)
        aligned = _align(wholes, alignment)
        originals = _find_originals(aligned, wholes, joins, alignment)
        is_copy = originals != np.arange(len(members))
        record = cast(BuildRecord, dict(more.pop("record", {})))
        record.pop("uncounted", None)
        if is_copy.any() or grouping or region:
            aligned = _align(list(compress(members, ~is_copy)), alignment, grouping)
        if is_copy.any():
            record["uncounted"] = np.flatnonzero(is_copy).tolist()
        mean, modes, variances = principal_components(aligned)
        model = cls(mean, modes, variances, cells, alignment, tuple(members), record, **more)
        object.__setattr__(model, "originals", frozen(originals))
        return model

    def __repr__(self) -> str:
        counts = f"{len(self.members)} subjects, {len(self.mean)} points, {self.rank} modes"
        return f"<ShapeModel: {counts}>"

    @property
    def rank(self) -> int:
        return len(self.variances)

    @property
    def unit(self) -> str:
        """What its lengths are in: "mm", "px" for pixels, or "units" if its files state none.

        Where the library's names and docstrings say mm, they mean this unit.
        """
        return self.record.get("unit", MILLIMETRES)

    @property
    def picture_spacing(self) -> str:
        """The voxel size that it was given for pictures that state none; see `Options.spacing`."""
        return self.record.get("options", {}).get("spacing", "")

    @property
    def labels(self) -> tuple[str, ...]:
        """The labels that were asked for when it was built, and that new subjects are read with."""
        return tuple(self.record.get("options", {}).get("labels", ()))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(member.name for member in self.members)

    @property
    def aligns_each(self) -> bool:
        """Whether each structure is aligned by itself, so that their poses are left out."""
        return self._grouping.count > 1

    @cached_property
    def whole(self) -> ShapeModel:
        """The model of the whole shapes, aligned on all their points together.

        This is how they lie in a scan. It is the model itself, unless that has a `grouping` or a
        `region`.
        """
        if not (self.members and (self.grouping or self.region)):
            return self
        region, kept = self.region, {"record": self.record, "attachments": self.attachments}
        members = region.wholes(self.members) if region else self.members
        cells = region.whole_cells if region else self.cells
        return ShapeModel.from_members(members, cells, self.alignment, **kept)

    @cached_property
    def aligned(self) -> Array:
        """(S, N, 3) the members in the model's frame."""
        shapes = [self.align(each) for each in self.members]
        return frozen(np.reshape(shapes, (-1, *self.mean.shape)))

    @cached_property
    def originals(self) -> Array:
        """(S,) the number of the member that each one is a copy of, or else its own."""
        if self.whole is not self:
            return self.whole.originals
        return frozen(_find_originals(self.aligned, self.members, self.cells, self.alignment))

    @property
    def distinct(self) -> Array:
        """The numbers of the members that are not copies, in order."""
        return np.unique(self.originals)

    @property
    def copies(self) -> dict[str, str]:
        """The name of each copy's original, by the copy's name."""
        names = self.names
        return {names[at]: names[own] for at, own in enumerate(self.originals) if own != at}

    @cached_property
    def counted(self) -> Array:
        """The numbers of the members that the mean and modes were computed from.

        In older files these include copies.
        """
        return frozen(np.setdiff1d(np.arange(len(self.members)), self.record.get("uncounted", [])))

    def of_members(self, numbers: Array) -> ShapeModel:
        """A new model of these members with all its modes, treating none of them as a copy."""
        members = tuple(self.members[at] for at in numbers)
        mean, modes, variances = principal_components(
            _align(members, self.alignment, self.grouping)
        )
        same = self.cells, self.alignment, members, BuildRecord(unit=self.unit)
        model = ShapeModel(mean, modes, variances, *same, grouping=self.grouping)
        object.__setattr__(model, "originals", frozen(np.arange(len(members))))
        return model

    @cached_property
    def scores(self) -> Array:
        """(S, M) the members' coefficients."""
        return frozen(self.coefficients(self.aligned))

    @cached_property
    def variance_shares(self) -> Array:
        """(M,) each mode's fraction of the cohort's variance, truncated modes included."""
        total = self.aligned[self.counted].var(0, ddof=1).sum() if len(self.counted) > 1 else 0
        return frozen(self.variances / max(total, self.variances.sum()))

    def scaled_modes(self, count: int | None = None) -> Array:
        """(m, N, 3) mm that the points move for one standard deviation of the first m modes."""
        return self.modes[:count] * np.sqrt(self.variances[:count])[:, None, None]

    def instance(self, coefficients: ArrayLike = ()) -> Array:
        """The (..., N, 3) shape at (..., m) coefficients of the first m modes."""
        weights = np.atleast_1d(np.asarray(coefficients, float))
        count = weights.shape[-1]
        if count > self.rank:
            cause = f"{count} were given, but the model has {self.rank} modes."
            raise InputError("coefficients", cause, f"Give at most {self.rank}.")
        lengths = weights * np.sqrt(self.variances[:count])
        return self.mean + np.tensordot(lengths, self.modes[:count], 1)

    def sample(self, count: int | None = None, seed: int | None = None) -> Array:
        """One random (N, 3) shape, or (count, N, 3) of them."""
        return self.instance(self.random_coefficients(count, seed))

    def random_coefficients(self, count: int | None = None, seed: int | None = None) -> Array:
        """The (M,) or (count, M) coefficients of the shapes that `sample` gives."""
        size = (self.rank,) if count is None else (count, self.rank)
        return np.random.default_rng(seed).standard_normal(size)

    def coefficients(self, points: ArrayLike) -> Array:
        """The (..., M) coefficients of (..., N, 3) points in the model's frame; see `pose`."""
        offsets = self._corresponding(points) - self.mean
        return np.tensordot(offsets, self.modes, ((-2, -1), (1, 2))) / np.sqrt(self.variances)

    def project(self, points: ArrayLike) -> Array:
        """The model's closest (..., N, 3) shape to points in its frame."""
        return self.instance(self.coefficients(points))

    def pose(self, points: ArrayLike, mirrored: bool = False) -> Similarity | PiecewisePose:
        """The transform that takes (N, 3) corresponding points into the model's frame.

        It has a part for each structure if they are aligned by themselves.
        """
        # Members are scaled to their mean size, which is a little more than the mean shape's.
        size = self._size if self.alignment == "similarity" else None
        return self._grouping.pose(self._corresponding(points), self.mean, size, mirrored)

    def whole_pose(self, member: Member) -> Similarity:
        """The one transform that takes a subject as a whole into the model's frame."""
        pose = self.pose(member.points, member.mirrored)
        if isinstance(pose, Similarity):
            return pose
        whole = Grouping.whole(len(self.mean))
        size = pose.scale * float(whole.size(member.points))
        return cast(Similarity, whole.pose(member.points, self.mean, size, member.mirrored))

    def align(self, member: Member) -> Array:
        """A subject's (N, 3) corresponding points, moved into the model's frame."""
        return self.pose(member.points, member.mirrored)(member.points)

    def rotation_degrees(self, member: Member) -> float:
        """The angle by which a subject is rotated onto the mean, after any mirroring."""
        return float(angle_between(unmirrored(self.whole_pose(member).rotation), np.eye(3)))

    def radius(self, member: Member) -> float:
        """A subject's root-mean-square radius in mm, before it is aligned.

        If each structure is aligned by itself, its points are measured from its own centroid.
        """
        return float(Grouping.of(self._grouping.groups).size(member.points) / len(self.mean) ** 0.5)

    def posterior(self, numbers: ArrayLike, points: ArrayLike, noise: ArrayLike) -> ShapeModel:
        """The model conditioned on its points of these (K,) `numbers` lying at (K, 3) `points`.

        `points` are in the model's frame, and `noise` is the standard deviation of each of their
        coordinates in mm, one for all or (K,). The result has no members.

        >>> square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])
        >>> members = [Member(f"width {w}", square * [w, 1, 1]) for w in (1, 2, 3)]
        >>> model = ShapeModel.from_members(members, alignment="rigid")
        >>> model.posterior([1], [[2.5, 0, 0]], noise=0.001).mean[:, 0].round(3).tolist()
        [-0.5, 2.5, 2.5, -0.5]
        """
        chosen, seen = np.asarray(numbers), np.asarray(points, float)
        deviations = np.asarray(noise, float).reshape(-1, 1)
        if chosen.ndim != 1 or not np.isin(chosen, np.arange(len(self.mean))).all():
            remedy = f"Give a list of numbers from 0 to {len(self.mean) - 1}."
            raise InputError("numbers", "They are not all points of the model.", remedy)
        if seen.shape != (len(chosen), 3) or not np.isfinite(seen).all():
            raise InputError("points", "They do not match the numbers.", "Give x, y, z for each.")
        if len(deviations) not in (1, len(chosen)) or not (deviations > 0).all():
            remedy = "Give one positive number of mm, or one for each point."
            raise InputError("noise", "It is not a standard deviation.", remedy)
        chosen, spreads = chosen.astype(int), np.sqrt(self.variances)
        design = (self.modes[:, chosen] / deviations).reshape(self.rank, seen.size).T * spreads
        centre, precision = solve_bayesian_regression(
            design, ((seen - self.mean[chosen]) / deviations).ravel()
        )
        variances, rotation = np.linalg.eigh(spreads[:, None] * np.linalg.inv(precision) * spreads)
        modes = np.tensordot(rotation.T[::-1], self.modes, 1)
        falling = np.maximum(variances[::-1], np.finfo(float).tiny)
        same = self.cells, self.alignment, (), BuildRecord(unit=self.unit)
        return ShapeModel(self.instance(centre), modes, falling, *same, grouping=self.grouping)

    def truncate(self, rank: int) -> ShapeModel:
        """The same model with only its first `rank` modes."""
        if rank < 0:
            raise InputError("rank", f"{rank} is negative.", "Give the number of modes to keep.")
        return replace(self, modes=self.modes[:rank], variances=self.variances[:rank])

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write a `.ssm` file, whole or not at all."""
        portable = portable_model(self, Path(path).parent)
        values = {each.name: getattr(portable, each.name) for each in fields(ShapeModel)}
        write_model_file(Path(path), **values, overwrite=overwrite)

    @cached_property
    def _size(self) -> float:
        """The centroid size to which the members were scaled, recovered from the mean."""
        members = [self.members[at] for at in self.counted] or [Member("", self.mean)]
        return self._grouping.common_size(*_stacked(members), self.mean)

    @cached_property
    def _grouping(self) -> Grouping:
        return self.grouping or Grouping.whole(len(self.mean))

    def _corresponding(self, points: ArrayLike) -> Array:
        shape = np.asarray(points, float)
        if shape.shape[-2:] != self.mean.shape:
            cause = f"Their shape is {shape.shape}, but the model's is {self.mean.shape}."
            raise InputError("points", cause, "Bring the subject into correspondence with `fit`.")
        return shape


def load_model(path: str | PathLike[str]) -> ShapeModel:
    """Open a `.ssm` file, or the `model.ssm` in a result folder."""
    file = Path(path) / "model.ssm" if Path(path).is_dir() else Path(path)
    return located_model(ShapeModel(**read_model_file(file)), file.parent)


def _stacked(members: Sequence[Member]) -> tuple[Array, Array]:
    """The members' (S, N, 3) points, and (S,) whether each is mirrored."""
    return np.array([e.points for e in members]), np.array([e.mirrored for e in members])


def _align(members: Sequence[Member], alignment: str, grouping: Grouping | None = None) -> Array:
    points, mirrored = _stacked(members)
    grouping = grouping or Grouping.whole(points.shape[1])
    return grouping.procrustes(points, mirrored, scaling=alignment == "similarity")


def _find_originals(
    aligned: Array, members: Sequence[Member], cells: Cells, alignment: str
) -> Array:
    # Imported here because it needs scipy, which loading a model or a classifier does not.
    from .copies import find_originals

    sizes = np.array([rms_radius(member.points) for member in members])
    return find_originals(aligned, sizes, cells, scaling=alignment == "similarity")
