import re
import struct

import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import solids
from support.input_files import (
    FLIP,
    MESH_NAMES,
    VTK_NAMES,
    ellipsoid,
    lines,
    polydata,
    read,
    refusal,
    write_mesh,
    write_with_vtk,
    written,
)
from vtkmodules.util.numpy_support import numpy_to_vtk
from vtkmodules.vtkFiltersCore import vtkStripper
from vtkmodules.vtkIOPLY import vtkPLYReader

from SSMCorrespondenceLib.geometry.measures import enclosed_volume, triangle_areas
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.shapes import Surface

EGG = ellipsoid()
# A concave polygon of area 3, which a fan from its first corner would overrun, and a triangle.
ELL = [[2, 0, 0], [2, 1, 0], [1, 1, 0], [1, 2, 0], [0, 2, 0], [0, 0, 0], [0, -1, 0]]
ELL_FACES = [[0, 1, 2, 3, 4, 5], [5, 6, 0]]


def assert_same(surface, expected, signs=1):
    corners = expected.vertices[expected.triangles] * signs
    np.testing.assert_allclose(surface.vertices[surface.triangles], corners, atol=1e-3)


def area(surface):
    return triangle_areas(surface.vertices, surface.triangles).sum()


@pytest.mark.parametrize("name", MESH_NAMES)
def test_every_format_gives_the_same_triangles(tmp_path, name):
    (folder := tmp_path / "Zoë 1").mkdir()
    assert_same(*read(write_mesh(folder / name, EGG)), EGG)


@pytest.mark.parametrize("name", VTK_NAMES)
@pytest.mark.parametrize(("space", "signs"), [("RAS", FLIP), ("LPS", 1)])
def test_slicers_tag_is_honoured(tmp_path, name, space, signs):
    path = write_with_vtk(tmp_path / name, polydata(EGG.vertices, EGG.triangles), space)
    assert_same(read_mesh(path), EGG, signs)


@pytest.mark.parametrize("name", MESH_NAMES)
def test_a_truncated_mesh_is_refused_quietly(tmp_path, capfd, name):
    data = (path := write_mesh(tmp_path / name, EGG)).read_bytes()
    for share in (0.02, 0.3, 0.55, 0.8):
        path.write_bytes(data[: int(len(data) * share)])
        with refusal("truncated|no faces|values"):
            read(path)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", [name for name in MESH_NAMES if "grid" not in name])
def test_many_non_finite_vertices_are_refused(tmp_path, name):
    vertices = EGG.vertices.copy()
    vertices[::5, 1] = np.nan
    with refusal("not finite"):
        read(write_mesh(tmp_path / name, Surface(vertices, EGG.triangles)))


@pytest.mark.parametrize("name", ["text.off", "text.meta", "text.pts", "binary.vtk", "binary.ply"])
def test_a_face_needs_its_vertices(tmp_path, name):
    with refusal("damaged"):
        read(write_mesh(tmp_path / name, Surface(EGG.vertices[:-2], EGG.triangles)))


@pytest.mark.parametrize("name", [name for name in VTK_NAMES if "stl" not in name])
def test_concave_polygons_are_split_inside_themselves(tmp_path, name):
    surface = read_mesh(write_with_vtk(tmp_path / name, polydata(ELL, ELL_FACES)))
    assert area(surface) == pytest.approx(4)


def test_obj_with_colours_textures_and_groups(tmp_path):
    text = "mtllib gone.mtl\no ell\n" + lines(["v", *vertex, 0.5, 0.5, 0.5] for vertex in ELL)
    text += "vt 0 0 0\nvn 0 0 1\nusemtl bone\ns off\n"
    text += lines(["f", *(f"{corner + 1}/1/1" for corner in face)] for face in ELL_FACES)
    assert area(read_mesh(written(tmp_path / "a.obj", text))) == pytest.approx(4)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: re.sub(r"(?m)^f (.*) (.*) (.*)", r"f \1/\1/\1 \2/9999 \3//7", text),
        lambda text: "\ufeffusemtl \nmtllib\ng\nvt\nvn 1.#QNAN\n# C:\\scans\\\n" + text,
        lambda text: text.replace("\n", " # note\r\n").replace(" ", "\t").replace(".", ","),
        lambda text: text.replace("\nf ", "\n  f \\\n").replace("\n", "\r"),
        lambda text: re.sub(r"(?<= )\d+(?=\s)", lambda n: str(int(n[0]) - 61), text) + "v 0 0 0\n",
    ],
    ids=["no textures", "empty statements", "tabs and commas", "continued", "counted back"],
)
def test_obj_as_careless_programs_write_it(tmp_path, change):
    text = lines(["v", *each] for each in EGG.vertices)
    text += lines(["f", *each] for each in EGG.triangles + 1)
    assert_same(read_mesh(written(tmp_path / "a.obj", change(text))), EGG)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("text.stl", bytes.upper),
        ("text.stl", lambda data: b"\xef\xbb\xbf" + data.replace(b".", b",") + b"\0\x1a"),
        ("text.stl", lambda data: data.replace(b"endfacet", b"endfacet\nendsolid\nsolid b", 9)),
        ("text.stl", lambda data: re.sub(b"normal.*", b"normal -1.#IND -1.#IND 1.#QNAN", data)),
        ("binary.stl", lambda data: data + b"\0\0"),
        ("binary.stl", lambda data: data[:80] + bytes(4) + data[84:]),
    ],
)
def test_stl_as_careless_programs_write_it(tmp_path, name, change):
    (path := write_mesh(tmp_path / name, EGG)).write_bytes(change(path.read_bytes()))
    assert_same(surface := read_mesh(path), EGG)
    assert (len(surface.vertices), surface.triangles[0].tolist()) == (60, [0, 1, 2])


def test_a_binary_stl_may_start_like_a_text_one(tmp_path):
    data = (path := write_mesh(tmp_path / "binary.stl", EGG)).read_bytes()
    path.write_bytes(b"solid, one facet after another".ljust(80) + data[80:])
    assert_same(read_mesh(path), EGG)


def test_strips(tmp_path):
    stripper = vtkStripper()
    stripper.SetInputData(polydata(EGG.vertices, EGG.triangles))
    stripper.Update()
    surface = read_mesh(write_with_vtk(tmp_path / "binary.vtk", stripper.GetOutput()))
    expected = enclosed_volume(EGG.vertices, EGG.triangles)
    assert enclosed_volume(surface.vertices, surface.triangles) == pytest.approx(expected, 1e-5)


def test_a_solid_grid_gives_its_outside(tmp_path):
    text = "# vtk DataFile Version 3.0\nsolid\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 5 float\n"
    text += "0 0 0 1 0 0 0 1 0 0 0 1 1 1 1\nCELLS 2 10\n4 0 1 2 3\n4 1 2 3 4\nCELL_TYPES 2\n10 10\n"
    surface = read_mesh(written(tmp_path / "a.vtk", text))
    assert len(surface.triangles) == 6
    assert enclosed_volume(surface.vertices, surface.triangles) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        ("CELLS 1 4\n3 0 1 2\nCELL_TYPES 1\n12\n", "vertices that their type needs"),
        ("CELLS 1 5\n4 0 1 2 3\nCELL_TYPES 1\n24\n", "vertices that their type needs"),
        ("", "no faces"),
    ],
)
def test_a_grid_with_the_wrong_cell_types_is_refused(tmp_path, cells, words):
    text = "# vtk DataFile Version 3.0\nsolid\nASCII\nDATASET UNSTRUCTURED_GRID\nPOINTS 4 float\n"
    with refusal(words):
        read_mesh(written(tmp_path / "a.vtk", f"{text}0 0 0 1 0 0 0 1 0 0 0 1\n{cells}"))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("binary old.vtk", rb"\n", b"\r\n"),
        ("binary grid old.vtk", rb"\n", b"\r\n"),
        ("binary.vtk", rb"Version 5", b"Version 4"),
        ("text grid old.vtk", rb"CELLS ", b"CELLS 1"),
    ],
)
def test_cells_that_do_not_add_up_are_refused_before_vtk_crashes_on_them(tmp_path, name, old, new):
    path = write_mesh(tmp_path / name, EGG)
    path.write_bytes(re.sub(old, new, path.read_bytes()))
    with refusal("do not add up"):
        read_mesh(path)


def test_faces_with_too_few_corners_are_passed_over(tmp_path):
    mesh = polydata(EGG.vertices, [[0, 1], [], *EGG.triangles])
    assert_same(read_mesh(write_with_vtk(tmp_path / "binary.vtk", mesh)), EGG)


def test_nan_in_point_data_does_not_matter(tmp_path):
    mesh = polydata(EGG.vertices, EGG.triangles)
    mesh.GetPointData().SetScalars(numpy_to_vtk(np.full(60, np.nan), deep=True))
    assert_same(read_mesh(write_with_vtk(tmp_path / "text.vtk", mesh)), EGG)


@pytest.mark.parametrize("name", ["binary.vtk", "text.vtp", "binary.ply", "text.obj"])
def test_bare_points_are_no_surface(tmp_path, name):
    with refusal("no faces"):
        read(write_with_vtk(tmp_path / name, polydata(EGG.vertices, [])))


def test_an_oversized_mesh_is_refused_from_its_header(tmp_path):
    text = write_mesh(tmp_path / "text.vtp", EGG).read_text()
    with refusal("6,000,000,000 vertices or faces, and the limit"):
        read(written(tmp_path / "a.vtp", text.replace('Points="60"', 'Points="6000000000"')))


@given(
    st.sampled_from(["ascii", "binary_little_endian", "binary_big_endian"]),
    st.sampled_from([("float", "f"), ("double", "d"), ("short", "h")]),
    st.permutations(ELL_FACES + ELL_FACES[1:]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_ply_with_any_types_and_further_properties(tmp_path_factory, kind, number, faces, end):
    header = f"ply\nformat {kind} 1.0\ncomment any\nelement vertex 7\nproperty uchar red\n"
    header += "".join(f"property {number[0]} {axis}\n" for axis in "xyz")
    header += "element face 3\nproperty list uchar int vertex_indices\n"
    header += "property list uint8 float texcoord\nelement edge 0\nproperty int a\nend_header\n"
    rows = [(f"B3{number[1]}", [9, *vertex]) for vertex in ELL]
    rows += [(f"B{len(face)}iB2f", [len(face), *face, 2, 0.5, 0.25]) for face in faces]
    order = ">" if "big" in kind else "<"
    body = b"".join(struct.pack(order + layout, *row) for layout, row in rows)
    body = lines(row for _, row in rows).encode() if kind == "ascii" else body
    path = tmp_path_factory.getbasetemp() / "any.ply"
    path.write_bytes(header.replace("\n", end).encode() + body)
    surface = read_mesh(path)
    assert surface.vertices.tolist() == ELL
    assert area(surface) == pytest.approx(5)


@given(st.integers(4, 40), st.integers(0, 99), st.sampled_from(["a.off", "a.meta", "a.pts"]))
def test_text_formats_lose_nothing(tmp_path_factory, count, seed, name):
    mesh = ellipsoid(count, seed)
    surface = read_mesh(write_mesh(tmp_path_factory.getbasetemp() / name, mesh))
    assert np.array_equal(surface.vertices, mesh.vertices)
    assert np.array_equal(surface.triangles, mesh.triangles)


def test_off_with_comments_colours_and_polygons(tmp_path):
    vertices = lines([*vertex, 255, 0, 0, 255] for vertex in ELL)
    faces = lines([len(face), *face, 0.5, 0.5, 0.5] for face in ELL_FACES)
    path = written(tmp_path / "a.off", f"# made by hand\nCOFF 7 2 0\n\n{vertices}# faces\n{faces}")
    assert area(read_mesh(path)) == pytest.approx(4)


def test_fce_may_count_from_one_and_must_exist(tmp_path):
    path = write_mesh(tmp_path / "a.pts", Surface(EGG.vertices, EGG.triangles + 1))
    assert_same(read_mesh(path), EGG)
    path.with_suffix(".fce").unlink()
    with refusal("a.fce, which is missing"):
        read(path)


@pytest.mark.parametrize("shape", [EGG, solids.bean(), solids.torus(steps=(200, 60))])
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("unused", [(0, 1), (1, 0), (1, 1), (3, 2)], ids=str)
def test_fce_is_read_rightly_with_unused_points_at_either_end(tmp_path, shape, first, unused):
    before, after = ([shape.vertices.mean(0)] * count for count in unused)
    vertices = np.vstack([*before, shape.vertices, *after])
    path = write_mesh(tmp_path / "a.pts", Surface(vertices, shape.triangles + len(before) + first))
    assert_same(read_mesh(path), shape)


def test_fce_that_makes_as_good_a_mesh_either_way_is_refused(tmp_path):
    zigzag = [[step, step % 2, 0] for step in range(6)]
    path = write_mesh(tmp_path / "a.pts", Surface(zigzag, [[1, 2, 3], [2, 4, 3]]))
    with refusal("from 0 or from 1"):
        read_mesh(path)


@pytest.mark.parametrize("axes", [[[-1, 0, 0], [0, 0, -1], [0, 1, 0]], np.eye(3)])
def test_freesurfer_surfaces_lie_on_their_scan(tmp_path, axes):
    scan = nibabel.freesurfer.mghformat.MGHHeader()
    scan.set_data_shape((256, 256, 256))
    scan["Mdc"], scan["Pxyz_c"] = axes, [5, -18, 12]
    to_surface = scan.get_vox2ras_tkr() @ np.linalg.inv(scan.get_vox2ras())
    vertices = nibabel.affines.apply_affine(to_surface, EGG.vertices * FLIP)
    vectors = dict(zip("XYZC", [*axes, scan["Pxyz_c"]], strict=True))
    footer = {"head": [2, 0, 20], "valid": "1  # volume info valid", "filename": "orig.mgz"}
    footer |= {"volume": [256] * 3, "voxelsize": [1] * 3}
    footer |= {f"{name.lower()}ras": vector for name, vector in vectors.items()}
    nibabel.freesurfer.write_geometry(tmp_path / "lh.white", vertices, EGG.triangles, "", footer)
    assert_same(read_mesh(tmp_path / "lh.white"), EGG)

    image = nibabel.load(write_mesh(tmp_path / "a.gii", Surface(vertices * FLIP, EGG.triangles)))
    for name, vector in vectors.items():
        for axis, value in zip("RAS", vector, strict=True):
            image.darrays[0].meta[f"VolGeom{name}_{axis}"] = str(value)
    image.to_filename(tmp_path / "b.gii")
    assert_same(read_mesh(tmp_path / "b.gii"), EGG)
    image.darrays[0].coordsys.dataspace = 1
    image.to_filename(tmp_path / "scanner.gii")
    assert_same(read_mesh(tmp_path / "scanner.gii"), read_mesh(tmp_path / "a.gii"))


def test_real_meshes(shared):
    cube = read_mesh(shared / "data/formats/slicer/cube.vtk")
    assert cube.vertices[0].tolist() == [0.5, 0.5, -0.5]
    assert enclosed_volume(cube.vertices, cube.triangles) == pytest.approx(1)
    assert len(read_mesh(shared / "data/formats/itksnap/external_mesh_f2.vtp").triangles) == 1728
    reader = vtkPLYReader()
    reader.SetFileName(str(path := shared / "data/femur/meshes/z001_L.ply"))
    reader.Update()
    assert np.array_equal(read_mesh(path).vertices, reader.GetOutput().GetPoints().GetData())
