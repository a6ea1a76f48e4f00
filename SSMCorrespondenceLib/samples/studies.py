"""Generated studies with scans, covariates and landmarks, on which every feature can be tried."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from itertools import count as counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..io.points.markups import Landmarks
from ..io.points.markups_writer import write_markups
from ..io.tables.writer import write_table
from ..shapes import Array
from . import anatomy, hips

# Voxels of background round a hippocampus, which a search of its scan needs.
_MARGIN = 6


class _Sample(NamedTuple):
    """(I, J, K) `labels`, with the place of their first voxel and their spacing in LPS mm."""

    name: str
    labels: Array
    corner: Array
    spacing: float
    landmarks: Mapping[str, Array]
    covariates: Mapping[str, object]
    label_names: Mapping[str, int]


def write_sample_study(folder: Path, study: str, count: int) -> Path:
    """Write `count` subjects of one of `STUDIES`, and return their table, which is written last.

    The labels are in the folder itself, beside `scans` and `landmarks`. `new` has the labels and
    scan of one more subject, and a part of its labels. `dataset.json` names the labels.
    """
    *samples, new = islice(STUDIES[study](), count + 1)
    rows = []
    for seed, each in enumerate(samples):
        file, scan = f"{each.name}.nii.gz", f"scans/{each.name}.nii.gz"
        anatomy.write_image(folder / file, each.labels, each.corner, each.spacing)
        anatomy.write_image(folder / scan, _scan(each.labels, seed), each.corner, each.spacing)
        marks = Landmarks(np.array([*each.landmarks.values()]), tuple(each.landmarks))
        write_markups(folder / "landmarks" / f"{each.name}.mrk.json", marks)
        rows.append([file, scan, *each.covariates.values()])
    rear = np.argwhere(new.labels)[:, 1]
    part = new.labels[:, : int(np.quantile(rear, 0.8))]
    for name, voxels in {
        "labels": new.labels,
        "part": part,
        "scan": _scan(new.labels, count),
    }.items():
        anatomy.write_image(folder / "new" / f"new_{name}.nii.gz", voxels, new.corner, new.spacing)
    for home in (folder, folder / "new"):
        (home / "dataset.json").write_text(json.dumps({"labels": new.label_names}))
    write_table(folder / "subjects.csv", ["file", "image", *new.covariates], rows)
    return folder / "subjects.csv"


def _hippocampus(number: int, name: str, years: int = 0, **more: object) -> _Sample:
    own = anatomy.generate_hippocampus(number, years=years)
    corner, labels = own.corner - _MARGIN * anatomy.SPACING, np.pad(own.labels, _MARGIN)
    covariates = {**own.covariates, "sex": "FM"[number // 2 % 2], **more}
    names = {"head": 1, "body": 2}
    return _Sample(name, labels, corner, anatomy.SPACING, own.landmarks, covariates, names)


def _hippocampi() -> Iterator[_Sample]:
    for number in counter():
        yield _hippocampus(number, f"subject_{number + 1:02}")


def _visits() -> Iterator[_Sample]:
    """The patients' heads shrink between the visits, and the controls' do not."""
    for number in counter():
        for visit, years in ("baseline", 0), ("follow-up", 4):
            patient = f"person_{number + 1:02}"
            yield _hippocampus(number, f"{patient}_{visit}", years, patient=patient, visit=visit)


def _hips() -> Iterator[_Sample]:
    for number in counter():
        sex, age = "FM"[number % 2], int(np.random.default_rng([number, 2]).integers(35, 86))
        for side in "LR":
            own, patient = hips.generate_hip(number, side, sex == "F", age), f"hip_{number + 1:02}"
            covariates = {"sex": sex, "age": age, "patient": patient, "side": side}
            name, names = f"{patient}_{side}", {"femur": 1, "socket": 2}
            yield _Sample(
                name, own.labels, own.corner, hips.SPACING, own.landmarks, covariates, names
            )


STUDIES = {"hippocampi": _hippocampi, "visits": _visits, "hips": _hips}


def _scan(labels: Array, seed: int) -> Array:
    """A bright structure among blotches, with noise."""
    from scipy.ndimage import gaussian_filter

    random = np.random.default_rng(seed)
    blotches, noise = random.standard_normal((2, *labels.shape), np.float32)
    blotches = gaussian_filter(blotches, 3)
    values = gaussian_filter((labels > 0) * np.float32(1), 0.6) + 0.12 * blotches / blotches.std()
    return (70 + 100 * values + 6 * noise).clip(0, 255).astype(np.uint8)
