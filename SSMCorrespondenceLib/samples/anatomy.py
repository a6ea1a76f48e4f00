"""A small cohort of hippocampus-like label volumes, whose shape depends on group and age."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..geometry.similarity import kabsch
from ..io.native import native_access
from ..io.tables.writer import write_table
from ..shapes import Array

SPACING = 1.0
_LOSS_A_YEAR = 0.15
"""How much more of its head a patient's hippocampus loses, as a share of the loss at baseline."""
_STATIONS = np.linspace(0, 1, 40)
"""Positions along the structure, from 0 at the tip of its head to 1 at the tip of its tail."""


class Hippocampus(NamedTuple):
    """(I, J, K) `labels` from the voxel at `corner`, and `landmarks` by name, in LPS mm."""

    labels: Array
    corner: Array
    landmarks: dict[str, Array]
    covariates: dict[str, object]


def write_demo_cohort(folder: str | PathLike[str], count: int = 16, seed: int = 0) -> list[Path]:
    """Write `count` volumes (1 is the head, 2 the body and tail) and subjects.csv.

    Patients have a smaller head than controls, and the body thins with age. Subjects also differ
    at random in bend, rise of the tail, width, length and pose. Returns the volumes' paths.
    """
    folder = Path(folder)
    paths, rows = [], []
    for index in range(count):
        own = generate_hippocampus(index, seed)
        paths.append(folder / f"subject_{index + 1:02}.nii.gz")
        write_image(paths[-1], own.labels, own.corner, SPACING)
        rows.append([paths[-1].name, *own.covariates.values()])
    write_table(folder / "subjects.csv", ["file", "group", "age"], rows)
    return paths


def generate_hippocampus(index: int, seed: int = 0, years: int = 0) -> Hippocampus:
    """Odd numbers are patients. `years` later, one is older, and lies otherwise in the scanner."""
    random = np.random.default_rng([seed, index])
    is_patient, age = index % 2 == 1, int(random.integers(40, 86))
    centres, radii = _ellipsoids(random, is_patient * (1 + _LOSS_A_YEAR * years), age + years)
    if years:
        random = np.random.default_rng([seed, index, years])
        # Somewhere along it, the later visit is segmented a tenth thicker or thinner.
        near = np.exp(-(((_STATIONS - random.uniform(0.3, 0.9)) / 0.08) ** 2))
        radii *= 1 + random.choice([-0.1, 0.1]) * near[:, None]
    rotation = kabsch(np.eye(3) + 0.2 * random.standard_normal((3, 3)))
    labels, corner = _voxels(centres, radii, rotation)
    shift = random.normal([25, 20, -10], 4)
    marks = {"head": (0, [0, -1, 0]), "tail": (-1, [0, 1, 0]), "side": (20, [1, 0, 0])}
    landmarks = {
        e: (centres[n] + radii[n] * way) @ rotation + shift for e, (n, way) in marks.items()
    }
    covariates: dict[str, object] = {"group": "patient" if is_patient else "control", "age": age}
    return Hippocampus(labels, corner + shift, landmarks, covariates)


def write_image(path: Path, voxels: Array, corner: Array, spacing: float) -> None:
    """Write (I, J, K) voxels whose first is at the (3,) `corner`, in LPS mm."""
    import SimpleITK as sitk

    image = sitk.GetImageFromArray(voxels.T)
    image.SetSpacing([spacing] * 3)
    image.SetOrigin(corner.tolist())
    path.parent.mkdir(parents=True, exist_ok=True)
    with native_access(path):
        sitk.WriteImage(image, path)


def _ellipsoids(random: np.random.Generator, loss: float, age: int) -> tuple[Array, Array]:
    """The (K, 3) centres and (K, 3) radii, in LPS mm, of the ellipsoids that sweep the shape."""
    bend, rise, width, length, head, body = random.standard_normal(6).clip(-2.2, 2.2)
    along = _STATIONS
    in_head, in_body = np.exp(-((along / 0.26) ** 2)), np.exp(-(((along - 0.6) / 0.28) ** 2))
    centres = np.column_stack(
        [
            -(24 + 3.5 * bend) * (along - 0.48) ** 2,
            (33 + 1.2 * length) * (along - 0.5),
            (11 + 1.5 * rise) * along**2.5,
        ]
    )
    girth = 4.3 - 1.7 * along**3
    girth += (2.7 - 1.2 * loss + 0.2 * head) * in_head
    girth += (0.08 * body - 0.018 * (age - 62)) * in_body
    return centres, girth[:, None] * [1.3 + 0.04 * width, 1.0, 0.82 - 0.02 * width]


def _voxels(centres: Array, radii: Array, rotation: Array) -> tuple[Array, Array]:
    """(I, J, K) labels of the ellipsoids under `rotation`, and the position of the first voxel."""
    turned, margin = centres @ rotation, radii.max(1, keepdims=True) + 2 * SPACING
    low, high = (turned - margin).min(0), (turned + margin).max(0)
    shape = np.ceil((high - low) / SPACING).astype(int) + 1
    places = (np.indices(shape).reshape(3, -1).T * SPACING + low) @ rotation.T
    # Each voxel's squared distance from each centre, in that ellipsoid's radii.
    weights = radii**-2.0
    reach = places**2 @ weights.T - 2 * places @ (centres * weights).T
    reach += (centres**2 * weights).sum(1)
    parts = np.where(_STATIONS[reach.argmin(1)] < 0.3, 1, 2)
    return (parts * (reach.min(1) < 1)).astype(np.uint8).reshape(shape), low
