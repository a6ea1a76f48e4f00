"""The names of a label volume's values, where they are kept outside the volume."""

import json
import re
from pathlib import Path

from ..files import damaged, read_text
from ..formats import stem
from ..tables.reader import read_table
from .file_names import bids_name

LabelNames = dict[str, tuple[int, ...]]
"""The values that each name stands for. One of nnU-Net's regions has several."""

FREESURFER_LABELS = "aseg.mgz"
# The structures of FreeSurfer's aseg, with their values on the left and on the right.
_PAIRED = {
    "Cerebral-White-Matter": (2, 41),
    "Cerebral-Cortex": (3, 42),
    "Lateral-Ventricle": (4, 43),
    "Inf-Lat-Vent": (5, 44),
    "Cerebellum-White-Matter": (7, 46),
    "Cerebellum-Cortex": (8, 47),
    "Thalamus": (10, 49),
    "Thalamus-Proper": (10, 49),
    "Caudate": (11, 50),
    "Putamen": (12, 51),
    "Pallidum": (13, 52),
    "Hippocampus": (17, 53),
    "Amygdala": (18, 54),
    "Accumbens-area": (26, 58),
    "VentralDC": (28, 60),
    "choroid-plexus": (31, 63),
}
_UNPAIRED = {
    "3rd-Ventricle": 14,
    "4th-Ventricle": 15,
    "Brain-Stem": 16,
    "Optic-Chiasm": 85,
    "CC_Posterior": 251,
    "CC_Mid_Posterior": 252,
    "CC_Central": 253,
    "CC_Mid_Anterior": 254,
    "CC_Anterior": 255,
}


def label_names(path: Path) -> LabelNames:
    """From a BIDS look-up table, nnU-Net's dataset.json, or FreeSurfer's convention; or none."""
    path = path.absolute()
    if table := _bids_table(path):
        found = read_table(table)
        pairs = zip(found.column("name"), found.numbers("index"), strict=True)
        return {name: (int(value),) for name, value in pairs if value > 0}
    for folder in path.parents[: 1 + path.parent.name.startswith("labels")]:
        if (folder / "dataset.json").is_file():
            return _dataset_names(folder / "dataset.json")
    if "aseg" in re.split(r"[\W_]", stem(path)) or "desc-aparcaseg" in path.name:
        sides = enumerate(("Left", "Right"))
        paired = {
            f"{side}-{name}": both[at] for at, side in sides for name, both in _PAIRED.items()
        }
        return {name: (value,) for name, value in (paired | _UNPAIRED).items()}
    return {}


def _bids_table(path: Path) -> Path | None:
    """The nearest dseg.tsv, in or above the volume's folder, whose entities the volume has too."""
    entities = set(stem(path).split("_"))
    if not bids_name(path.name)[0] or "dseg" not in entities:
        return None
    for folder in path.parents[:4]:
        tables = (
            each for each in folder.glob("*dseg.tsv") if set(each.stem.split("_")) <= entities
        )
        if found := max(tables, key=lambda each: len(each.name), default=None):
            return found
    return None


def _dataset_names(path: Path) -> LabelNames:
    """nnU-Net 2 lists values by name. Its first version and the Decathlon list names by value."""
    try:
        labels = json.loads(read_text(path)).get("labels", {})
        if all(key.isdecimal() for key in labels):
            labels = {name: value for value, name in labels.items()}
        values = {name: own if isinstance(own, list) else [own] for name, own in labels.items()}
        return {name: tuple(map(int, own)) for name, own in values.items() if any(map(int, own))}
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise damaged(path, "it does not list labels as nnU-Net does") from error
