"""The figures of docs/measures.md and docs/meshes.md.

python Testing/benchmarks/measures.py [femur[=MODEL]] [sizes[=MODEL]] [smooth=MODEL]

`femur` marks one bone at a time, and compares the others' measurements with those that their own
raters' landmarks give. `sizes` compares volumes with SimpleITK's, and areas with those of balls.
`smooth` measures the smooth mesh of each subject of a model.
"""

import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import SimpleITK as sitk
from judging import DATA, HIPPOCAMPI
from scipy.optimize import least_squares

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.connectivity import twin_sides
from SSMCorrespondenceLib.geometry.crossings import crossing_triangles
from SSMCorrespondenceLib.geometry.measures import area_vectors, enclosed_volume
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.shapes import Mask

DEFINED = """
head = sphere(1..6)
neck = axis(centre(7..10), head)
shaft = -axis(inside(upper, lower))
neck_shaft = angle(neck, shaft)
to_knee = angle(head, centre(7..10), centre(14..22))
"""
# Shares of the way from the neck to the knee, between which the shaft is taken.
SHAFT = 0.2, 0.55


def angle(first, second):
    return np.degrees(np.arccos(first @ second / np.linalg.norm(first) / np.linalg.norm(second)))


def by_raters(name):
    """The head's radius and the two angles, from a bone's own landmarks and mesh alone."""
    marks, mesh = landmarks(name), read_mesh(DATA / "femur" / "meshes" / f"{name}.ply")
    start = [*marks[:6].mean(0), 20]
    *head, radius = least_squares(
        lambda x: np.linalg.norm(marks[:6] - x[:3], axis=1) - x[3], start
    ).x
    neck, knee = marks[6:10].mean(0), marks[13:].mean(0)
    centres = mesh.vertices[mesh.triangles].mean(1)
    areas = np.linalg.norm(area_vectors(mesh.vertices, mesh.triangles), axis=1)
    along = (centres - neck) @ (knee - neck) / ((knee - neck) @ (knee - neck))
    upper, lower = (np.average(centres, 0, areas * (abs(along - each) < 0.02)) for each in SHAFT)
    return radius, angle(head - neck, lower - upper), angle(head - neck, knee - neck)


def landmarks(name):
    return np.loadtxt(DATA / "femur" / "landmarks" / f"{name}.txt")


def write_planes(name, folder):
    marks = landmarks(name)
    neck, step = marks[6:10].mean(0), marks[13:].mean(0) - marks[6:10].mean(0)
    for file, share, sign in zip(("upper", "lower"), SHAFT, (1, -1), strict=True):
        plane = {"center": list(neck + share * step), "normal": list(sign * step)}
        markup = {"type": "Plane", "coordinateSystem": "LPS", **plane}
        (folder / f"{file}.mrk.json").write_text(json.dumps({"markups": [markup]}))
        yield folder / f"{file}.mrk.json"


def femur(built):
    model = ssm.load_model(built) if built else ssm.build(DATA / "femur" / "subjects.csv", jobs=1)
    truth = np.array(list(map(by_raters, model.names)))
    columns = "head_radius_mm", "neck_shaft_degrees", "to_knee_degrees"
    choices = {
        "the suggested one": [ssm.suggest_subjects(model, 1)],
        "any one": [model.names[first : first + 1] for first in range(0, 20, 5)],
        "any five": [model.names[first : first + 5] for first in range(0, 20, 5)],
    }
    for title, draws in choices.items():
        errors = []
        for names in draws:
            with tempfile.TemporaryDirectory() as folder:
                marks = [DATA / "femur" / "landmarks" / f"{name}.txt" for name in names]
                marks += write_planes(names[0], Path(folder))
                found = ssm.measure(
                    model, marks, DEFINED, source=names[0], shapes=DATA / "femur", jobs=1
                )
            own = np.column_stack([found.measures[name] for name in columns]) - truth
            errors.append(np.delete(own, list(map(model.names.index, names)), 0))
        for name, own, spread in zip(
            columns, np.vstack(errors).T, truth.std(0, ddof=1), strict=True
        ):
            print(
                f"{title} marked, {name}: mean error {abs(own).mean():.2f}, "
                f"greatest {abs(own).max():.2f}; SD of the cohort {spread:.2f}",
                flush=True,
            )


def sizes(built):
    model = ssm.load_model(built) if built else ssm.build(HIPPOCAMPI[:12], jobs=1)
    images = (sitk.ReadImage(DATA / "hippocampus/labels" / f"{e}.nii.gz") for e in model.names)
    truth = [np.count_nonzero(sitk.GetArrayFromImage(e)) * np.prod(e.GetSpacing()) for e in images]
    bare = [replace(each, measures={}) for each in model.members]
    for title, subjects in (("as given", None), ("estimated", bare)):
        found = ssm.subject_sizes(model, subjects, shapes=DATA / "hippocampus/labels")
        errors = 100 * (found.columns["volume_mm3"] / truth - 1)
        print(f"Volume {title}: {errors.min():+.2f}% to {errors.max():+.2f}%")
    for spacing in ([1, 1, 1], [0.8, 0.8, 3]):
        radii, grid = (
            np.array([8, 11.3, 15.6, 20.1]),
            np.moveaxis(np.mgrid[-30:31, -30:31, -30:31], 0, -1),
        )
        distances = np.linalg.norm((grid + 0.3) * spacing, axis=-1)
        masks = (Mask(distances < each, np.diag([*spacing, 1])) for each in radii)
        balls = ssm.build(
            [ssm.Subject(str(n), structures=(e,)) for n, e in enumerate(masks)], jobs=1, points=256
        )
        errors = 100 * (ssm.subject_sizes(balls).columns["area_mm2"] / (4 * np.pi * radii**2) - 1)
        print(f"Area of balls of radii {radii} in voxels of {spacing}: {errors.round(1)}%")


def crossings(shape):
    return crossing_triangles(shape.points, shape.cells.triangles).sum()


def smooth(built):
    model = ssm.load_model(built)
    for sd in ([0], [2], [-2], [2, 0, -1]):
        coarse, fine = (ssm.instance(model, sd, smooth=each) for each in (False, True))
        gain = np.divide(*(enclosed_volume(e.points, e.cells.triangles) for e in (fine, coarse)))
        print(
            f"{built} at {sd}: {fine}, open edges {np.sum(twin_sides(fine.cells.triangles) < 0)}, "
            f"crossings {crossings(coarse)} before and {crossings(fine)} after, "
            f"volume {gain - 1:+.1%}"
        )
    if (DATA / "femur" / "meshes" / f"{model.names[0]}.ply").exists():
        gaps = []
        for name in model.names[:5]:
            given = read_mesh(DATA / "femur" / "meshes" / f"{name}.ply").vertices[::20]
            meshes = (ssm.instance(model, subject=name, smooth=each) for each in (False, True))
            feet = (closest_points(e.points, e.cells.triangles, given) for e in meshes)
            gaps.append([np.linalg.norm(each - given, axis=1).mean() for each in feet])
        print("Mean mm from the inputs, before and after:", np.mean(gaps, 0).round(2))


if __name__ == "__main__":
    for wanted in sys.argv[1:] or ("femur", "sizes"):
        name, _, built = wanted.partition("=")
        {"femur": femur, "sizes": sizes, "smooth": smooth}[name](built)
