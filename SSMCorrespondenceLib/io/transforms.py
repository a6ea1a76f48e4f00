"""Transforms as ITK's text files, which Slicer, SimpleITK and ANTs read."""

from pathlib import Path

from ..geometry.similarity import Similarity


def write_transform(path: Path, moving: Similarity) -> None:
    """Write a `.tfm` file that moves an image as `moving` moves points, making its folder.

    ITK stores the resampling transform, which looks up where each new voxel comes from. That is the
    inverse, in LPS. It is written as an affine transform, since ITK's similarity cannot reflect.
    """
    back = moving.inverse()
    numbers = [*(back.rotation.T * back.scale).ravel().tolist(), *back.shift.tolist()]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(
        "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
        f"Parameters: {' '.join(map(repr, numbers))}\nFixedParameters: 0 0 0\n",
        encoding="ascii",
    )
