"""`.particles`: one `x y z` a line, in LPS mm, as ShapeWorks reads them."""

from pathlib import Path

import numpy as np

from ...shapes import Array
from ..files import damaged, not_finite, read_text

PARTICLES = (".particles", ".lpts", ".wpts")


def read_particles(path: Path) -> Array:
    """(N, 3) points."""
    rows = [cells for line in read_text(path).splitlines() if (cells := line.split())]
    try:
        points = np.array(rows, float).reshape(len(rows), 3)
    except ValueError as error:
        raise damaged(path, "not every line is x y z") from error
    if not np.isfinite(points).all():
        raise not_finite(path)
    return points


def write_particles(path: Path, points: Array) -> None:
    """Write (N, 3) points to nine significant digits, making the file's folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # One format call for the whole file is four times as fast as numpy.savetxt.
    path.write_bytes(b"%.9g %.9g %.9g\n" * len(points) % tuple((points + 0.0).ravel().tolist()))
