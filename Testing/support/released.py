"""The files that release 52b36ed wrote, and the generated subjects that they were built from.

The stored files are never written again, so the subjects here must stay as they are.
"""

from pathlib import Path

import numpy as np

from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.shapes import Cells

from . import solids
from .models import blobs as corresponding_blobs
from .outlines import blobs
from .scans import flat_shape, save, scan_of

FOLDER = Path(__file__).parents[1] / "model" / "released"
MEMBERS = 8
"""Subjects of each model. The next one is new to it."""

BUILDS = {
    "sphere": "build shapes --points 100 --landmarks landmarks",
    "free": "build shapes --points 120 --alignment rigid --method mem",
    "structures": "build shapes --points 120 --label 1 --label 2 --separate",
    "outlines": "build shapes --points 40 --landmarks landmarks",
    "scans": "build shapes --points 64 --images scans",
    "pictures": "build shapes --points 32 --images scans",
    "imported": "import shapes",
}
"""The command that wrote each model. The classifier is `classify imported --target group`."""


def write_subject(kind, number, folder):
    """Write one subject under shapes/, and landmarks/ or scans/ if it has those."""
    name, random = f"s{number}", np.random.default_rng(number)
    for each in ("shapes", "landmarks"):
        (folder / each).mkdir(parents=True, exist_ok=True)
    marks = folder / "landmarks" / f"{name}.txt"
    if kind in ("sphere", "free"):
        ring = solids.torus(*random.uniform([19, 6, 0.7], [22, 8, 0.8]), steps=(24, 10))
        surface = ring if kind == "free" else solids.beans(number + 1)[-1]
        np.savetxt(marks, surface.vertices[::60][:4] if kind == "free" else surface.vertices[::200])
        path = folder / "shapes" / f"{name}.vtk"
        write_mesh(path, surface.vertices, Cells(surface.triangles))
    elif kind == "imported":
        shapes, cells = corresponding_blobs(MEMBERS + 2, 60)
        path = folder / "shapes" / f"{name}.vtk"
        write_mesh(path, shapes[number] * [1, 1 + 0.3 * (number % 2), 1], cells)
    elif kind == "outlines":
        outline = blobs(number + 1)[-1]
        np.savetxt(marks, outline[::70])
        np.savetxt(path := folder / "shapes" / f"{name}.txt", outline[:, :2])
    else:
        labels = flat_shape(number) if kind == "pictures" else _labels(random, kind == "structures")
        path = save(folder / "shapes" / f"{name}.nii.gz", labels.astype(np.uint8))
        save(folder / "scans" / path.name, scan_of(labels > 0, number))
    return path


def write_groups(path):
    rows = [f"s{number},{'ab'[number % 2]}" for number in range(MEMBERS)]
    path.write_text("\n".join(["subject,group", *rows]))
    return path


def _labels(random, second):
    """A bent, tapered body, and perhaps a second one beside it."""
    x, y, z = np.mgrid[-20:20, -16:20, -12:12]
    length, width, bend = random.uniform([12, 6, 0.02], [15, 7.5, 0.03])
    body = (x / length) ** 2 + ((y + bend * x**2) / (width + x / 7)) ** 2
    body = body + ((z - x * y / 40) / 5) ** 2 < 1
    ball = ((x - 4) / 1.4) ** 2 + (y - 13) ** 2 + (z - 2) ** 2 < random.uniform(14, 19)
    return body + 2 * (ball & second)
