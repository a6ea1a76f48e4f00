"""Small cohorts with known shapes, and ways to read the scene back."""

import numpy as np
import SimpleITK as sitk
import slicer
import vtk
from scipy.spatial import ConvexHull

from SSMCorrespondenceLib.geometry.measures import area_vectors
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells

# Far from every axis, so that a slip between LPS and RAS moves a shape clear of itself.
CENTRE = np.array([40.0, 25.0, -10.0])
TO_RAS = np.array([-1, -1, 1])


def radii(count):
    return [12, 6, 9] * (1 + 0.1 * np.random.default_rng(0).standard_normal((count, 3)))


def sphere(points):
    steps = np.arange(points) + 0.5
    z, angle = 1 - 2 * steps / points, steps * np.pi * (3 - np.sqrt(5))
    vertices = np.c_[np.sqrt(1 - z * z) * np.cos(angle), np.sqrt(1 - z * z) * np.sin(angle), z]
    triangles = ConvexHull(vertices).simplices
    inward = (area_vectors(vertices, triangles) * vertices[triangles[:, 0]]).sum(1) < 0
    triangles[inward] = triangles[inward, ::-1]
    return vertices, triangles


def ellipsoids(count=6, points=300, files=(), **more):
    """A model with three modes, in which `files` are the sources of the first subjects."""
    vertices, triangles = sphere(points)
    members = [
        Member(
            f"case {n}", vertices * size + CENTRE, files=dict.fromkeys(map(str, files[n:][:1]), "")
        )
        for n, size in enumerate(radii(count))
    ]
    return ShapeModel.from_members(members, Cells(triangles), "rigid", **more)


def ellipses(count=5, points=40):
    angles = np.arange(points) * 2 * np.pi / points
    circle = np.c_[np.cos(angles), np.sin(angles), np.zeros(points)]
    members = [Member(f"case {n}", circle * size) for n, size in enumerate(radii(count))]
    return ShapeModel.from_members(members, Cells.chain(points, closed=True), "rigid")


def voxels(size):
    """(K, J, I) millimetre voxels of an ellipsoid, about the voxel (20, 20, 20)."""
    k, j, i = np.indices((41, 41, 41)) - 20
    return ((i / size[0]) ** 2 + (j / size[1]) ** 2 + (k / size[2]) ** 2 <= 1).astype(np.uint8)


def writeLabels(folder, count):
    """The label volumes of `ellipsoids`, written by SimpleITK and so in LPS."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"case {n}.nii.gz" for n in range(count)]
    for path, size in zip(paths, radii(count), strict=True):
        image = sitk.GetImageFromArray(voxels(size))
        image.SetOrigin((CENTRE - 20).tolist())
        sitk.WriteImage(image, path)
    return paths


def labelNode(name, array):
    toRas = np.diag([*TO_RAS, 1.0])
    toRas[:3, 3] = (CENTRE - 20) * TO_RAS
    return slicer.util.addVolumeFromArray(array, toRas, name, "vtkMRMLLabelMapVolumeNode")


def add(kind, name):
    return slicer.mrmlScene.AddNewNodeByClass(f"vtkMRML{kind}Node", name)


def markups(kind, name, points):
    node = add(f"Markups{kind}", name)
    slicer.util.updateMarkupsControlPointsFromArray(node, np.asarray(points, float) * TO_RAS)
    return node


def volumeNode(path, name, labels=False):
    logic = slicer.app.applicationLogic().GetModuleLogic("Volumes")
    # The flags are 1 for a label map, and 4 for a file that is not one slice of a series.
    return logic.AddArchetypeVolume(str(path), name, 4 + labels)


def paint(segmentation, array, volume):
    """Replace its first segment with (K, J, I) voxels on a volume's grid, as the editor would."""
    volume.GetIJKToRASMatrix(toRas := vtk.vtkMatrix4x4())
    labels = slicer.util.addVolumeFromArray(array, toRas, "paint", "vtkMRMLLabelMapVolumeNode")
    logic = slicer.vtkSlicerSegmentationsModuleLogic
    image = logic.CreateOrientedImageDataFromVolumeNode(labels)
    image.UnRegister(None)
    key = segmentation.GetSegmentation().GetNthSegmentID(0)
    assert logic.SetBinaryLabelmapToSegment(image, segmentation, key)
    slicer.mrmlScene.RemoveNode(labels)


def offEllipsoid(points, size, centre=CENTRE):
    """The mean distance, roughly in mm, of LPS points from an ellipsoid's surface."""
    return np.abs(np.linalg.norm((points - centre) / size, axis=1) - 1).mean() * np.mean(size)


def centreOf(structure):
    """Of one of the library's masks, surfaces or outlines."""
    if hasattr(structure, "vertices"):
        return structure.vertices.mean(0)
    return (structure.to_physical @ [*np.argwhere(structure.voxels).mean(0), 1])[:3]


def pointsOf(node):
    """In LPS."""
    return slicer.util.arrayFromModelPoints(node) * TO_RAS


def sceneNodes():
    """Every node that closing the scene would remove."""
    nodes = [node for node in slicer.mrmlScene.GetNodes() if not node.GetSingletonTag()]
    return [n for n in nodes if n.GetSaveWithScene() and not n.IsA("vtkMRMLSubjectHierarchyNode")]


def reds(pixels):
    return (pixels[..., 0] > pixels[..., 1] + 50) & (pixels[..., 0] > pixels[..., 2] + 50)


def drawn(pixels):
    """Where a 3D view is not its background, whose colour changes only from row to row."""
    return np.abs(pixels - pixels[:, :1]).max(-1) > 12
