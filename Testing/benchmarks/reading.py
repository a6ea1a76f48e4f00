"""CPU time and peak memory of reading large inputs and of cleaning meshes.

Run it as `python Testing/benchmarks/reading.py` on Linux. Each volume is written and read in a
process of its own, so its peak memory is that of one worker, with imports.
"""

import multiprocessing
import re
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.shapes import Subject, Surface

sys.path.insert(0, str(Path(__file__).parents[1]))

VOLUMES = [("a.nii.gz", "u1"), ("a.nii.gz", "i2"), ("a.nii.gz", "f4")]
VOLUMES += [
    ("z.nrrd", "u1"),
    ("z.nrrd", "i2"),
    ("z.nrrd", "f4"),
    ("z.mha", "i2"),
    ("a.nii.gz", "f8"),
]


def seconds(work, *arguments, **choices):
    start = time.process_time()
    work(*arguments, **choices)
    return time.process_time() - start


def write_labels(path, dtype):
    """21 balls of 80 voxels across, spread over 512 x 512 x 500 voxels."""
    from support.input_files import write_volume

    voxels = np.zeros((512, 512, 500), dtype, order="F")
    ball = ((np.indices((81,) * 3) - 40) ** 2).sum(0) < 40**2
    for label, cell in zip(range(1, 22), np.ndindex(3, 3, 3), strict=False):
        voxels[tuple(slice(40 + 170 * at, 121 + 170 * at) for at in cell)][ball] = label
    write_volume(path, voxels)


def read_labels(path, dtype):
    import SimpleITK  # noqa: F401

    subject = Subject("a", (path,))
    each, union = (seconds(read_structures, subject, separate=flag) for flag in (True, False))
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024
    name = f"{path.name[1:]} {np.dtype(dtype)}"
    print(f"{name}: 21 labels {each:.2f} s, their union {union:.2f} s, {peak:.0f} MB")


def clean_meshes():
    from support.input_files import ellipsoid

    from SSMCorrespondenceLib.preprocess.surface.cleaning import clean_surface

    for count in (30_000, 300_000):
        mesh = ellipsoid(count)
        corners = mesh.vertices[mesh.triangles].reshape(-1, 3)
        soup = Surface(corners, np.arange(len(corners)).reshape(-1, 3))
        clean, loose = (min(seconds(clean_surface, s) for _ in range(2)) for s in (mesh, soup))
        print(f"{count:,} vertices: clean {clean:.3f} s, as loose triangles {loose:.3f} s")


def time_reading(name, path, **choices):
    subject = Subject("a", (path,))
    print(f"{name}: {min(seconds(read_structures, subject, **choices) for _ in range(2)):.2f} s")


def read_meshes(folder):
    from support.input_files import ellipsoid, write_mesh

    for count in (50_000, 500_000):
        mesh = ellipsoid(count)
        for name in ("text.obj", "text.stl", "binary.stl"):
            time_reading(f"{name}, {count:,} vertices", write_mesh(folder / name, mesh))


def read_slices(folder):
    """A rod through 100 or 1,000 slices of 512 x 512 pixels, as each format keeps it."""
    import tifffile
    from support.dicom_files import circle, write_segmentation, write_structure_set

    disc = ((np.indices((512, 512)) - 256) ** 2).sum(0) < 100**2
    for count in (100, 1000):
        rod = np.broadcast_to(disc, (count, 512, 512))
        tifffile.imwrite(path := folder / "a.tif", rod.astype("u1"), compression="zlib")
        time_reading(f"TIFF stack, {count:,} slices", path)
        (path := folder / f"slices{count}").mkdir()
        for number in range(count):
            tifffile.imwrite(path / f"{number}.tif", disc.astype("u1"))
        time_reading(f"TIFF folder, {count:,} slices", path)
        path = write_segmentation(folder / "a.dcm", [("Rod", rod.T)], np.eye(4))
        time_reading(f"SEG, {count:,} frames", path)
        regions = {str(n): [circle(100, z, count=200) for z in range(count)] for n in range(5)}
        path = write_structure_set(folder / "b.dcm", regions)
        time_reading(f"RTSTRUCT, one of 5 regions, {count:,} planes", path, labels=["1"])


def read_outlines(folder):
    for count in (650, 6500):
        rows = (f"s{n},{p},{n / 7:.3f},{p / 3:.3f}\n" for n in range(count) for p in range(100))
        (path := folder / "outlines.csv").write_text("subject,point,x,y\n" + "".join(rows))
        print(f"{count:,} outlines of 100 points: {seconds(read_cohort, path):.2f} s")


def main():
    with tempfile.TemporaryDirectory() as folder:
        for name, dtype in VOLUMES:
            for step in (write_labels, read_labels):
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    pool.apply(step, (Path(folder) / name, dtype))
                    pool.close()
                    pool.join()
        read_slices(Path(folder))
        read_meshes(Path(folder))
        clean_meshes()
        read_outlines(Path(folder))


if __name__ == "__main__":
    main()
