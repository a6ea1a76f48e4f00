"""Names for subjects whose nodes are all called "Segmentation", or "liver", or the like."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import slicer

from SSMCorrespondenceLib.frontend import formats, unique_names

from ..hints import Node

_Constants = slicer.vtkMRMLSubjectHierarchyConstants


def subjectNames(nodes: Sequence[Node]) -> list[str]:
    """Each node's patient, or else its file, or else its scan. A name that was typed is kept."""
    patients = list(map(_patient, nodes))
    counts, names, paths = Counter(patients), [], []
    for node, patient in zip(nodes, patients, strict=True):
        name, path = _ownName(node)
        if patient:
            name, path = f"{patient}_{name}" if counts[patient] > 1 else patient, Path()
        names.append(name)
        paths.append(path)
    return unique_names(names, paths)


def _patient(node: Node) -> str:
    """DICOM's patient ID, which tables go by, or else the name of the subject in the hierarchy."""
    hierarchy = slicer.mrmlScene.GetSubjectHierarchyNode()
    item = hierarchy.GetItemByDataNode(node)
    patient = item and hierarchy.GetItemAncestorAtLevel(item, _Constants.GetDICOMLevelPatient())
    if not patient:
        return ""
    identifier = hierarchy.GetItemAttribute(patient, _Constants.GetDICOMPatientIDAttributeName())
    return identifier or hierarchy.GetItemName(patient)


def _ownName(node: Node) -> tuple[str, Path]:
    """With the file that it is taken from, whose folders tell equal names apart."""
    name, storage = node.GetName(), node.GetStorageNode()
    # Slicer numbers a name that is taken, as in seg_1.
    start, _, number = name.rpartition("_")
    plain = start if start and number.isdecimal() else name
    isDefault = plain in (node.GetDefaultNodeNamePrefix(), node.GetNodeTagName())
    file = Path((storage and storage.GetFileName()) or "")
    if file.name and (stem := formats.stem(file)) != plain * isDefault:
        if isDefault or {name, plain} & {stem, file.stem, file.name}:
            return stem, file
    elif isDefault and len(file.parts) > 1:
        return plain, file
    role = slicer.vtkMRMLSegmentationNode.GetReferenceImageGeometryReferenceRole()
    scan = node.GetNodeReference(role)
    return _ownName(scan) if isDefault and scan else (name, Path())
