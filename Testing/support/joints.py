"""Two bones, one above the other, in correspondence and with planted poses."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells

from .models import blobs

POINTS = 80
"""On each bone. The upper bone's come first."""
LOWER = np.arange(2 * POINTS) >= POINTS


def joints(count=12, angles=0.0, shifts=(0, 0, 0), varied=1.0):
    """(count, 160, 3) shapes, with the lower bone turned by `angles` about x and then shifted."""
    bones, cells = zip(*(blobs(count, POINTS, seed) for seed in (1, 2)), strict=True)
    upper, lower = (each.mean(0) + 0.3 * varied * (each - each.mean(0)) for each in bones)
    vectors, above = np.outer(np.broadcast_to(angles, count), [1, 0, 0]), np.array([0, 0, 8])
    lower = (lower - above) @ Rotation.from_rotvec(vectors, degrees=True).as_matrix().mT
    lower = lower + np.broadcast_to(shifts, (count, 3))[:, None]
    joined = Cells(np.vstack([cells[0].triangles, cells[1].triangles + POINTS]))
    shapes = np.hstack([upper + above, lower])
    return shapes, joined.with_structures(LOWER.astype(int), ["tibia", "talus"])


def joint_model(shapes, cells, mirrored=(), alignment="similarity", **columns):
    """The model of `shapes`, of which those with the numbers `mirrored` are of the other side."""
    members = [
        Member(
            f"s{at:02}",
            shape * [-1 if at in mirrored else 1, 1, 1],
            at in mirrored,
            covariates={name: str(own[at]) for name, own in columns.items()},
        )
        for at, shape in enumerate(shapes)
    ]
    return ShapeModel.from_members(members, cells, alignment)


def write_markup(path, kind, points=(), system="LPS", **more):
    """A .mrk.json with one markup of this kind."""
    controls = [{"position": each} for each in np.asarray(points, float).tolist()]
    markup = {"type": kind, "coordinateSystem": system, "controlPoints": controls, **more}
    path.write_text(json.dumps({"markups": [markup]}, default=np.ndarray.tolist))
    return path


def write_plane(path, origin, normal, **more):
    return write_markup(
        path, "Plane", [origin], planeType="pointNormal", center=origin, normal=normal, **more
    )
