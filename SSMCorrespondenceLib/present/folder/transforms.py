"""The folder `transforms/`: what moves each subject's scan into the model's frame."""

from collections.abc import Sequence
from pathlib import Path

from ...geometry.similarity import Similarity
from ...io.names import unique_names
from ...io.transforms import write_transform
from ...model import Member, ShapeModel


def write_transforms(draft: Path, model: ShapeModel, members: Sequence[Member]) -> None:
    """Write one for each subject and, if structures are aligned by themselves, for each."""
    structures = unique_names(model.cells.names, [Path()] * len(model.cells.names))
    for member in members:
        write_transform(draft / transform_file(member.name), model.whole_pose(member))
        if not isinstance(pose := model.pose(member.points, member.mirrored), Similarity):
            for name, part in zip(structures, pose.parts, strict=True):
                write_transform(draft / transform_file(f"{member.name}/{name}"), part)


def transform_file(subject: str) -> str:
    return f"transforms/{subject}.tfm"
