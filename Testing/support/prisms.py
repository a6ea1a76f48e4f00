"""Meshes of long thin triangles, as CAD programs and VTK's sources make them."""

import numpy as np


def prism(sides, rings=2, radius=10.0, height=60.0):
    """The vertices and outward triangles of a closed cylinder about the z axis."""
    angles = np.arange(sides) * 2 * np.pi / sides
    heights = np.linspace(-height / 2, height / 2, rings)
    wall = [[radius * np.cos(a), radius * np.sin(a), z] for z in heights for a in angles]
    here, top = np.arange(sides), (rings - 1) * sides
    onward = (here + 1) % sides
    band = np.r_[np.c_[here, onward, onward + sides], np.c_[here, onward + sides, here + sides]]
    triangles = [band + ring * sides for ring in range(rings - 1)]
    triangles.append(np.c_[onward, here, np.full(sides, len(wall))])
    triangles.append(np.c_[here + top, onward + top, np.full(sides, len(wall) + 1)])
    return np.array([*wall, [0, 0, heights[0]], [0, 0, heights[-1]]]), np.vstack(triangles)
