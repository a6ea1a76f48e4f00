"""FreeSurfer and GIFTI surfaces, placed on their scans."""

from pathlib import Path

import numpy as np

from ...errors import InputError, require
from ...shapes import Array, Surface
from ..files import report_reader_errors
from ..frames import ras_to_lps

# FreeSurfer gives surfaces in a frame that is centred on the scan, and in which the voxel axes
# point left, down and forward, whichever way they do in the scanner.
_SURFACE_AXES = np.array([[-1, 0, 0], [0, 0, -1], [0, 1, 0]])
_UNKNOWN_SPACE = 0


def _in_scanner(vertices: Array, geometry: Array) -> Array:
    """`geometry` (4, 3) holds the RAS directions of the scan's voxel axes, then its centre."""
    return vertices @ _SURFACE_AXES.T @ geometry[:3] + geometry[3]


def read_freesurfer(path: Path) -> Surface:
    freesurfer = require("nibabel.freesurfer", "Reading FreeSurfer surfaces")
    with report_reader_errors(path):
        vertices, triangles, scan = freesurfer.read_geometry(path, read_metadata=True)
        if scan.get("valid", "").startswith("1"):
            geometry = np.array([scan[key] for key in ("xras", "yras", "zras", "cras")])
            vertices = _in_scanner(vertices, geometry)
    return Surface(ras_to_lps(vertices), triangles)


def read_gifti(path: Path) -> Surface:
    gifti = require("nibabel.gifti", "Reading GIFTI surfaces")
    with report_reader_errors(path):
        image = gifti.GiftiImage.from_filename(path)
        points, faces = (image.get_arrays_from_intent(kind) for kind in ("pointset", "triangle"))
        if not points or not faces:
            cause = "It holds values for a surface, but not the surface."
            raise InputError(path, cause, "Give the .surf.gii file.")
        vertices, notes = points[0].data, points[0].meta
        keys = [f"VolGeom{vector}_{axis}" for vector in "XYZC" for axis in "RAS"]
        if points[0].coordsys.dataspace == _UNKNOWN_SPACE and all(key in notes for key in keys):
            geometry = np.reshape([float(notes[key]) for key in keys], (4, 3))
            vertices = _in_scanner(vertices, geometry)
        return Surface(ras_to_lps(vertices), faces[0].data.reshape(-1, 3))
