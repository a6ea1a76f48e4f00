"""Voxels that the library has read, as volumes and segmentations.

Slicer's own reader would straighten the axes of a tilted gantry, and knows neither the voxel size
that a picture was given nor a folder of slices. Its volume would then lie beside the result.
"""

from collections.abc import Mapping
from itertools import cycle
from pathlib import Path

import numpy as np
import slicer
from vtkmodules.util.numpy_support import numpy_to_vtk

from SSMCorrespondenceLib import InputError
from SSMCorrespondenceLib.frontend import read_scan, read_volume
from SSMCorrespondenceLib.viewing import Array, Mask, lps_to_ras

from ..hints import Node
from .colouring import REGIONS


def readVolume(path: Path, asScan: bool, spacing: str = "") -> Node | None:
    """A new scalar volume or label map, or None if the file is not one volume."""
    try:
        volume = (read_scan if asScan else read_volume)(path, spacing)
    except InputError:
        return None
    return volumeNode(volume.voxels, volume.to_physical, path.name, asScan)


def volumeNode(voxels: Array, toLps: Array, name: str, asScan: bool = False) -> Node:
    """Of (I, J, K) voxels, and the (4, 4) matrix from their indices to LPS."""
    if not asScan and voxels.dtype.kind == "f":
        voxels = np.nan_to_num(voxels).round().astype(np.int32)
    elif voxels.itemsize == 8:
        # Slicer cannot show or save 64-bit whole numbers on every system.
        voxels = voxels.astype(np.float32 if asScan else np.int32)
    kind = "vtkMRMLScalarVolumeNode" if asScan else "vtkMRMLLabelMapVolumeNode"
    return slicer.util.addVolumeFromArray(voxels.T, _toRas(toLps), name, kind)


def labelImage(voxels: Array, toLps: Array) -> Node:
    """The same for a segmentation. It keeps the labelled box, which the Segment Editor extends."""
    used = [np.flatnonzero(voxels.any(others)) for others in ((1, 2), (0, 2), (0, 1))]
    ends = [(int(each[0]), int(each[-1])) if len(each) else (0, 0) for each in used]
    box, image = voxels[tuple(slice(a, b + 1) for a, b in ends)], slicer.vtkOrientedImageData()
    image.SetExtent(*(end for pair in ends for end in pair))
    image.GetPointData().SetScalars(numpy_to_vtk(box.ravel("F"), deep=True))
    image.SetImageToWorldMatrix(slicer.util.vtkMatrixFromArray(_toRas(toLps)))
    return image


def segmentationNode(masks: Mapping[str, Mask | None], name: str) -> Node:
    """With a segment of each name, which is empty for None."""
    node = slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentationNode", name)
    node.CreateDefaultDisplayNodes()
    for (title, mask), colour in zip(masks.items(), cycle(REGIONS)):
        if mask is None:
            node.GetSegmentation().AddEmptySegment("", title, colour)
        else:
            image = labelImage(mask.voxels.astype(np.uint8), mask.to_physical)
            node.AddSegmentFromBinaryLabelmapRepresentation(image, title, colour)
    return node


def _toRas(toLps: Array) -> Array:
    return np.vstack([lps_to_ras(toLps[:3].T).T, [0, 0, 0, 1]])
