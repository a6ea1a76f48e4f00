"""The result folder of a segmentation."""

from __future__ import annotations

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import numpy as np

from ..analyse.segmentation.labels import closed_structures
from ..analyse.segmentation.segmentation import Segmentation
from ..io.names import listing
from ..io.storage.paths import Paths, portable_names
from ..io.tables.writer import write_table
from ..io.volumes.label_writer import write_labels
from ..progress import Progress, silent
from ..shapes.record import PassedOver
from ..wording import counted
from .build_results import write_members
from .folder.analysis import finish_analysis
from .folder.joints import write_poses
from .folder.staging import staged_folder
from .folder.tables import write_scores
from .pages.segment import segmentation_page


def write_segmentations(
    found: Sequence[Segmentation],
    folder: str | PathLike[str],
    overwrite: bool = False,
    report: bool = True,
    *,
    inputs: Paths = (),
    progress: Progress = silent,
    passed_over: Sequence[PassedOver] = (),
) -> list[str]:
    """Write what `segment` found, whole or not at all. Returns the summary's sentences.

    The report names the files that were `passed_over` among the scans.
    """
    model, flat = found[0].model, found[0].size[2] == 1
    members = [each.member for each in found]
    structures = [{"value": v, "name": name} for v, name, _ in closed_structures(model, flat)]
    sources = [*inputs, *(each.scan for each in found)]
    with staged_folder(folder, overwrite=overwrite, inputs=sources) as draft:
        write_members(draft, members, model.cells)
        labels, amounts = [], []
        for done, each in enumerate(found, 1):
            amounts.append(_write_labels(draft, each))
            if structures:
                entry = {"file": _label_name(each), "subject": each.member.name}
                labels.append(entry | {"confidence": each.confidence, "flagged": each.flagged})
            progress("Writing", done, len(found))
        names = [member.name for member in members]
        write_scores(draft / "scores.csv", names, np.array([each.scores for each in found]))
        write_poses(draft, model, members)
        _write_subjects(draft, found, amounts, flat)
        summary = _summary(found, len(structures))
        values = {"labels": labels, "structures": structures}
        page = (lambda: segmentation_page(found, amounts, passed_over)) if report else None
        return finish_analysis(draft, values, summary, page=page)


def _label_name(found: Segmentation) -> str:
    return f"labels/{found.member.name}.nii.gz"


def _write_labels(draft: Path, found: Segmentation) -> float:
    """Returns the labels' mm³, or mm² in a 2D image; NaN if the shape is open."""
    if (labels := found.labels()) is None:
        return np.nan
    write_labels(draft / _label_name(found), labels, found.scan)
    axes = labels.to_physical[:3, : 2 if found.size[2] == 1 else 3]
    return float(np.count_nonzero(labels.voxels) * np.sqrt(np.linalg.det(axes.T @ axes)))


def _write_subjects(
    draft: Path, found: Sequence[Segmentation], amounts: Sequence[float], flat: bool
) -> None:
    amount = "area_mm2" if flat else "volume_mm3"
    header = ["subject", "confidence", "flagged", "reasons", "mirrored", amount, "image"]
    names = portable_names((each.scan.absolute() for each in found), draft.parent)
    rows = [
        [
            *(each.member.name, each.confidence, each.flagged, " ".join(each.member.warnings)),
            *(each.member.mirrored, own, names[str(each.scan.absolute())]),
        ]
        for each, own in zip(found, amounts, strict=True)
    ]
    write_table(draft / "subjects.csv", header, rows)


def _summary(found: Sequence[Segmentation], closed: int) -> list[str]:
    sentences = [f"Searched {counted(len(found), 'scan')}."]
    if flagged := [each.member.name for each in found if each.flagged]:
        sentences.append(
            f"The search may have failed in {len(flagged)}: {listing(flagged)}. "
            "Look at each; if it is in the wrong place, start from a point in the structure."
        )
    else:
        sentences.append("No search is flagged.")
    if mirrored := [each.member.name for each in found if each.member.mirrored]:
        sentences.append(f"The other side of the body was found in: {listing(mirrored)}.")
    if not closed:
        sentences.append(
            "The shape is open and has no inside, so it has points and meshes but no labels."
        )
    elif opened := max(len(found[0].model.cells.names) - closed, 0):
        sentences.append(
            f"The labels lack {counted(opened, 'structure')}, since an open shape has no inside. "
            "A bone that was trimmed to the common extent is open."
        )
    return sentences
