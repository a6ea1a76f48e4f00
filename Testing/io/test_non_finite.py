"""A few vertices that are not finite are dropped wherever the vertices' numbers do not matter."""

import numpy as np
import pytest
from support import solids
from support.input_files import MESH_NAMES, ellipsoid, polydata, refusal, write_mesh, write_with_vtk
from vtkmodules.util.numpy_support import numpy_to_vtk

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.io.meshes.annotations import read_annotated_mesh
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.preprocess.point_sets import read_point_sets
from SSMCorrespondenceLib.preprocess.surface.cleaning import clean_surface

EGG = ellipsoid(300)


def spoilt(surface, second=np.inf):
    vertices = surface.vertices.copy()
    vertices[5, 1], vertices[70, 0] = np.nan, second
    return ssm.Surface(vertices, surface.triangles)


@pytest.mark.parametrize("name", [name for name in MESH_NAMES if name != "text.pts"])
def test_the_other_triangles_are_kept_and_the_loss_is_noted(tmp_path, name):
    # VTK cannot parse the infinity that it writes into XML text.
    mesh = spoilt(EGG, np.nan if name == "text.vtp" else np.inf)
    surface = read_mesh(write_mesh(tmp_path / name, mesh))
    kept = EGG.triangles[~np.isin(EGG.triangles, [5, 70]).any(1)]
    np.testing.assert_allclose(surface.vertices[surface.triangles], EGG.vertices[kept], atol=1e-3)
    assert clean_surface(surface)[1][0] == "Dropped 2 non-finite vertices."


def test_a_mesh_in_memory_is_built_with_its_landmarks_and_a_note():
    shapes = solids.beans(3)
    subjects = [
        ssm.Subject(f"s{n}", structures=(own if n else spoilt(own),), landmarks=own.vertices[::200])
        for n, own in enumerate(shapes)
    ]
    model = ssm.build(subjects, ssm.Options(points=128), ssm.Workers(1))
    noted = [any("2 non-finite" in note for note in each.notes) for each in model.members]
    assert noted == [True, False, False]
    with refusal("s0: .*not finite"):
        ssm.build(subjects, ssm.Options(method="given"), ssm.Workers(1))


def test_corresponding_vertices_are_never_dropped(tmp_path):
    file = write_mesh(tmp_path / "binary.ply", spoilt(EGG))
    with refusal("not finite"):
        read_point_sets([ssm.Subject("a", (file,))])


@pytest.mark.parametrize("name", ["text.vtk", "binary.vtp"])
def test_painted_values_stay_with_their_vertices(tmp_path, name):
    mesh = polydata(spoilt(EGG).vertices, EGG.triangles)
    mesh.GetPointData().SetScalars(numpy_to_vtk(EGG.vertices[:, 2].copy(), deep=True))
    painted = read_annotated_mesh(write_with_vtk(tmp_path / name, mesh))
    (values,) = painted.arrays.values()
    assert len(values) == 298
    np.testing.assert_allclose(values, painted.surface.vertices[:, 2], atol=1e-3)
