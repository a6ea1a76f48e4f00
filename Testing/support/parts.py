"""Whole shapes with a part cut away, or a bump added."""

import numpy as np

from SSMCorrespondenceLib.geometry.connectivity import without_unused
from SSMCorrespondenceLib.geometry.measures import outward_normals, unit
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.shapes import Contour, Mask, Surface


def cut_mesh(vertices, triangles, direction, kept):
    """An open surface: the share `kept` of the triangles that lie least far along `direction`."""
    heights = vertices[triangles].mean(1) @ direction
    return Surface(*without_unused(vertices, triangles[heights <= np.quantile(heights, kept)]))


def cut_mask(mask, direction, kept):
    """The same of a mask's voxels, which leaves a flat face."""
    heights = np.moveaxis(np.indices(mask.voxels.shape), 0, -1) @ (
        direction @ mask.to_physical[:3, :3]
    )
    return Mask(
        mask.voxels & (heights <= np.quantile(heights[mask.voxels], kept)), mask.to_physical
    )


def cut_outline(vertices, start, kept):
    """The share `kept` of a closed outline's length, from the share `start` on."""
    return Contour(Polyline.through(vertices, True).at(start + np.linspace(0, kept, 80)))


def with_bump(form, vertex, height, width):
    """The points of a `Form` with a Gaussian bump, in mm, on the side that `vertex` faces."""
    normals = outward_normals(form.points, form.cells)
    normal = unit(form.blurred(normals)[vertex])
    squares = ((form.points - form.points[vertex]) ** 2).sum(1)
    facing = np.clip(1 + 1.5 * form.blurred(normals) @ normal, 0, 1)
    return form.points + (height * facing * np.exp(-squares / (2 * width**2)))[:, None] * normal
