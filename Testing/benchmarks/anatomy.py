"""Says which subjects of a model are wrong, by anatomy that the optimiser never saw.

It uses the model's points and triangles, and nothing that the product concluded about them.
"""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.cohorts.structures import read_structures

MOST_DEGREES, MOST_VOLUME_CHANGE = 60, 0.15
MIRROR = np.diag([-1.0, 1, 1])


@dataclass(frozen=True)
class Known:
    """A subject with what is known of it.

    `frame` (K, 3) are directions or centred landmarks that are the same anatomy in everyone.
    `sided` says that they tell left from right. `volumes` are mm³ for each structure, and `flawed`
    says that the input itself has a fault, so that a flag is no false alarm.
    """

    subject: ssm.Subject
    frame: np.ndarray
    sided: bool = True
    volumes: tuple = field(default=())
    flawed: bool = False

    def moved(self, matrix):
        """The same subject, as if it had been saved through a (3, 3) `matrix` on its rows."""
        shapes = tuple(_moved(each, matrix) for each in read_structures(self.subject))
        scale = abs(np.linalg.det(matrix))
        subject = replace(self.subject, structures=shapes)
        volumes = tuple(each * scale for each in self.volumes)
        return replace(self, subject=subject, frame=self.frame @ matrix, volumes=volumes)

    def changed(self, **fields):
        return replace(self, subject=replace(self.subject, **fields))


def _moved(shape, matrix):
    if not hasattr(shape, "voxels"):
        return replace(shape, vertices=shape.vertices @ matrix)
    return replace(shape, to_physical=np.vstack([matrix.T @ shape.to_physical[:3], [0, 0, 0, 1]]))


def by_landmarks(subject):
    file = Path(subject.files[0])
    marks = np.loadtxt(file.parents[1] / "landmarks" / f"{subject.name}.txt")
    (mesh,) = read_structures(subject)
    return Known(subject, marks - marks.mean(0), volumes=(volume(mesh.vertices, mesh.triangles),))


def by_scanner(subject, sided=True):
    """For shapes that lie as the patient did. A left one is the mirror image of a right one."""
    frame = MIRROR if "_L" in subject.name else np.eye(3)
    if str(subject.files[0]).endswith(".nii.gz"):
        counts, _, cut = labels_of(subject)
        return Known(subject, frame, sided, (sum(counts),), cut)
    meshes = read_structures(subject)
    return Known(subject, frame, sided, tuple(volume(e.vertices, e.triangles) for e in meshes))


def by_labels(subject, separate=False):
    """The scanner's long axis, and the direction from the last label to the first."""
    counts, centres, cut = labels_of(subject)
    towards = (centres[0] - centres[-1]) / np.linalg.norm(centres[0] - centres[-1])
    frame = np.array([towards, [0, 0, 1], np.cross(towards, [0, 0, 1])])
    return Known(subject, frame, True, tuple(counts) if separate else (sum(counts),), cut)


def labels_of(subject):
    """Each label's mm³ and centre, and whether any touches the border of the image."""
    statistics = sitk.LabelShapeStatisticsImageFilter()
    statistics.ComputePerimeterOff()
    statistics.Execute(sitk.ReadImage(subject.files[0], sitk.sitkUInt8))
    labels = statistics.GetLabels()
    return (
        [statistics.GetPhysicalSize(each) for each in labels],
        np.array([statistics.GetCentroid(each) for each in labels]),
        any(statistics.GetNumberOfPixelsOnBorder(each) for each in labels),
    )


def volume(vertices, triangles):
    return abs(np.linalg.det((vertices - vertices.mean(0))[triangles]).sum() / 6)


def wrong_subjects(model, known):
    """Why each wrong subject is wrong, by name."""
    known = [next(e for e in known if e.subject.name == name) for name in model.names]
    shapes = np.array([each.points - each.points.mean(0) for each in model.members])
    flat = not shapes[..., 2].any()
    frames = np.array(
        [e.frame @ _turn(own, shapes[0], flat) for e, own in zip(known, shapes, strict=True)]
    )
    frames /= np.linalg.norm(frames, axis=(1, 2), keepdims=True)
    usual = frames[np.linalg.norm(frames[:, None] - frames, axis=(2, 3)).sum(1).argmin()]
    wrong = {}
    for member, each, frame in zip(model.members, known, frames, strict=True):
        rotation = _turn(frame, usual, flat)
        degrees = np.degrees(np.arccos(np.clip((np.trace(rotation) - 1) / 2, -1, 1)))
        if each.sided and np.linalg.det(rotation) < 0:
            wrong[member.name] = "the other side"
        elif degrees > MOST_DEGREES:
            wrong[member.name] = f"turned by {degrees:.0f}°"
        elif (change := _volume_change(member.points, model.cells, each)) > MOST_VOLUME_CHANGE:
            wrong[member.name] = f"volume off by {change:.0%}"
    return wrong


def _turn(points, target, flat):
    """The rotation or reflection that best takes corresponding rows onto the target's."""
    left, _, right = np.linalg.svd(points.T @ target + flat * np.diag([0, 0, 1e-9]))
    return left @ right


def _volume_change(points, cells, known):
    """Of the worst structure, where the mesh has a closed piece for each; otherwise of them all."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    if len(cells.sides):
        own = [volume(points, cells.surface_of(n)) for n in range(len(cells.names))]
        return np.abs(np.divide(own, known.volumes) - 1).max()
    if not known.volumes or 2 * len(cells.edges) != 3 * len(cells.triangles):
        return 0
    links = coo_array((np.ones(len(cells.edges)), cells.edges.T), (len(points),) * 2)
    count, pieces = connected_components(links, directed=False)
    own = [
        volume(points, cells.triangles[pieces[cells.triangles[:, 0]] == n]) for n in range(count)
    ]
    ratios = (
        np.divide(own, known.volumes)
        if count == len(known.volumes)
        else sum(own) / sum(known.volumes)
    )
    return np.abs(ratios - 1).max()
