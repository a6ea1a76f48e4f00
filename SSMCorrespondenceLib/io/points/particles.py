"""`.particles`: one `x y z` a line, in LPS mm, as ShapeWorks reads them."""

from pathlib import Path

from ...shapes import Array


def write_particles(path: Path, points: Array) -> None:
    """Write (N, 3) points to nine significant digits, making the file's folder if need be."""
    path.parent.mkdir(parents=True, exist_ok=True)
    # One format call for the whole file is four times as fast as numpy.savetxt.
    path.write_bytes(b"%.9g %.9g %.9g\n" * len(points) % tuple((points + 0.0).ravel().tolist()))
