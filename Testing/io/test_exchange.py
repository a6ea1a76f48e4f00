import csv
import json
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from support.input_files import workbook
from support.models import blobs, outline_model, posed
from support.studies import study_model

from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.io.meshes.reader import read_mesh
from SSMCorrespondenceLib.io.meshes.writer import write_mesh
from SSMCorrespondenceLib.io.points.particles import write_particles
from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.pipeline.import_ import import_points
from SSMCorrespondenceLib.present.export_results import export_model
from SSMCorrespondenceLib.shapes import Cells

SHAPES, CELLS = blobs(6, 40)


@pytest.fixture(scope="module")
def model():
    """Subjects of several sizes and poses, the first of the other side."""
    shapes = posed(SHAPES) * np.linspace(1, 2, 6)[:, None, None]
    first, *rest = study_model(shapes, sex=["F", "M"] * 3, age=np.arange(6) + 0.5).members
    other_side = replace(first, points=first.points * [1, -1, 1], mirrored=True)
    return ShapeModel.from_members([other_side, *rest], CELLS)


@pytest.mark.parametrize("format", ["shapeworks", "slicermorph", "tps"])
def test_an_export_imports_as_the_same_model(model, format, tmp_path):
    export_model(model, format, tmp_path)
    again = import_points(tmp_path)
    assert again.names == model.names
    assert again.variances == pytest.approx(model.variances, rel=1e-5)
    assert [each.covariates for each in again.members] == [m.covariates for m in model.members]
    assert [each.mirrored for each in again.members] == [format == "shapeworks"] + [False] * 5


def test_shapeworks_transforms_take_local_particles_to_world(model, tmp_path):
    export_model(model, "shapeworks", tmp_path)
    rows = json.loads((tmp_path / "project.swproj").read_text())["data"]
    for row, member, aligned in zip(rows, model.members, model.aligned, strict=True):
        assert all(isinstance(cell, str) for cell in row.values())
        assert row["group_sex"] == member.covariates["sex"]
        local, world = (np.loadtxt(tmp_path / row[f"{f}_particles_1"]) for f in ("local", "world"))
        rotation, scale = (
            np.array(row[key].split(), float).reshape(4, 4)
            for key in ("alignment_1", "procrustes_1")
        )
        assert local == pytest.approx(member.points, abs=1e-5)
        assert world == pytest.approx(aligned, abs=1e-5)
        assert (np.c_[local, np.ones(40)] @ (scale @ rotation).T)[:, :3] == pytest.approx(
            world, abs=1e-4
        )
        mesh = read_mesh(tmp_path / row["shape_1"])
        assert enclosed_volume(mesh.vertices, mesh.triangles) > 0


def test_statismo_gives_the_same_instances(model, tmp_path):
    kinds = {"POLYGON_MESH": model, "LINE_MESH": outline_model(), "POINT_SET": study_model(SHAPES)}
    for kind, each in kinds.items():
        export_model(each, "statismo", tmp_path / kind)
        with h5py.File(tmp_path / kind / "model.h5") as file:
            assert file["representer"].attrs["datasetType"].decode() == kind
            assert file["version/minorVersion"].shape == ()
            assert pytest.approx(each.mean, abs=1e-4) == file["representer/points"][:].T
            basis, variances = file["model/pcaBasis"][:, :2], file["model/pcaVariance"][:2]
            shape = file["model/mean"][:] + basis @ (np.sqrt(variances) * [2, -1])
            assert shape.dtype == float and basis.dtype == np.float32
            assert shape.reshape(-1, 3) == pytest.approx(each.instance([2, -1]), abs=1e-4)
            if kind == "POLYGON_MESH":
                assert (CELLS.triangles == file["representer/cells"][:].T).all()


def test_slicersalt_tables_name_aligned_meshes_by_full_path(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "In groups_sex.csv, 0 is F, 1 is M." in export_model(model, "slicersalt", "salt")
    header, *rows = csv.reader(Path("salt/groups_sex.csv").read_text().splitlines())
    assert (header, [row[1] for row in rows]) == (["VTK Files", "Group"], ["0", "1"] * 3)
    for (file, _), aligned in zip(rows, model.aligned, strict=True):
        assert Path(file).is_absolute()
        assert read_mesh(file).vertices == pytest.approx(aligned, abs=1e-4)
    again = import_points("salt/covariates.csv")
    assert again.members[1].covariates == {"sex_M": "1", "age": "1.5"}
    assert (again.cells.triangles == CELLS.triangles).all()


def test_exports_avoid_what_trips_their_readers(tmp_path):
    given = zip(["a", "B", "SCALE"], SHAPES, ["x", "", "y"], "FFM", strict=False)
    members = [Member(n, shape, covariates={"site": a, "a, b": b}) for n, shape, a, b in given]
    for format in ("slicermorph", "tps", "slicersalt"):
        export_model(ShapeModel.from_members(members, CELLS), format, tmp_path / format)
    rows = (tmp_path / "slicermorph/subjects.csv").read_text().splitlines()
    assert rows[1:] == ["B,NA,F", "SCALE,y,M", "a,x,F"]
    assert (tmp_path / "tps/landmarks.tps").read_text().endswith("SCALE=1\nID=SCALE\n")
    assert (tmp_path / "slicersalt/covariates.csv").read_text().startswith("file,a_b_M\n")
    assert not list(tmp_path.glob("slicersalt/groups*"))


def test_slicer_reads_the_landmarks(model, tmp_path):
    slicer = pytest.importorskip("slicer")
    export_model(model, "slicermorph", tmp_path)
    scene = slicer.vtkMRMLScene()
    node = scene.AddNode(slicer.vtkMRMLMarkupsFiducialNode())
    storage = scene.AddNode(slicer.vtkMRMLMarkupsJsonStorageNode())
    storage.SetFileName(str(tmp_path / "s01.mrk.json"))
    assert storage.ReadData(node)
    assert node.GetNumberOfDefinedControlPoints() == 40
    in_ras = model.members[1].points[7] * [-1, -1, 1]
    assert list(node.GetNthControlPointPosition(7)) == pytest.approx(in_ras)


def test_plane_outlines_are_two_dimensional_in_tps(tmp_path):
    export_model(outline_model(), "tps", tmp_path)
    assert (tmp_path / "landmarks.tps").read_text().startswith("LM=48\n")
    again = import_points(tmp_path / "landmarks.tps", outline="closed")
    assert again.mean == pytest.approx(outline_model().mean, abs=1e-5)
    assert len(again.cells.lines) == 48


def test_tps_landmarks_are_kept_beside_curves_and_missing_ones_refused(tmp_path):
    record = "LM=2\n0 0\n{}\nCURVES=1\nPOINTS=2\n1 2\n3 3\nID={}\nSCALE=2\n"
    (tmp_path / "a.tps").write_text(record.format("4 0", "a") + record.format("5 0", "b"))
    points = import_points(tmp_path / "a.tps").members[1].points
    assert points[:, :2].tolist() == [[0, 0], [10, 0], [2, 4], [6, 6]]
    (tmp_path / "a.tps").write_text(record.format("4 0", "a") + record.format("-1 -1", "b"))
    with pytest.raises(InputError, match="b has points that are marked as missing: 2"):
        import_points(tmp_path / "a.tps")


def test_a_spharm_folder_gives_one_mesh_for_each_subject(tmp_path):
    for at, shape in enumerate(SHAPES):
        for kind in ("_SPHARM", "_SPHARM_ellalign", "_para"):
            points = shape if kind == "_SPHARM" else shape[::-1]
            write_mesh(tmp_path / f"c{at}_pp_surf{kind}.vtk", points, CELLS.mirrored())
    (tmp_path / "subjects.csv").write_text("subject,n\n" + "".join(f"c{n},{n}\n" for n in range(6)))
    model = import_points(tmp_path, alignment="rigid")
    assert [(m.name, m.covariates["n"]) for m in model.members] == [
        (f"c{n}", f"{n}") for n in range(6)
    ]
    assert model.members[2].points == pytest.approx(SHAPES[2], abs=1e-5)
    assert enclosed_volume(model.mean, model.cells.triangles) > 0


def test_domains_are_joined_and_exclusions_told(tmp_path):
    rows = []
    for at, shape in enumerate(SHAPES):
        rows.append({"name": f"c{at}", "excluded": "true" if at == 0 else "false"})
        for domain, part in (("a", shape[:15]), ("b", shape[15:])):
            rows[-1][f"local_particles_{domain}"] = f"{at}{domain}.particles"
            write_particles(tmp_path / f"{at}{domain}.particles", part)
    (tmp_path / "p.swproj").write_text(json.dumps({"data": rows}))
    model = import_points(tmp_path)
    assert model.members[0].points == pytest.approx(SHAPES[1], abs=1e-5)
    assert "excludes them: c0" in model.record["reason"]


@pytest.mark.parametrize(
    ("pattern", "split", "domains"),
    [
        ("c_{0}_d{2}_DT_world", 20, ("d1", "d2")),
        ("c_{0}_{1}_local", 15, ("femur", "hip")),
        ("c_{0}-{1}_local", 20, ("femur", "hip")),
        ("c_{0}d{2}_local", 20, ("d1", "d2")),
        ("{1}_c_{0}_local", 20, ("femur", "hip")),
    ],
)
def test_loose_particles_of_several_domains_are_joined(tmp_path, pattern, split, domains):
    for at, shape in enumerate(SHAPES):
        parts = shape[:split], shape[split:][np.random.default_rng(0).permutation(40 - split)]
        for number, (bone, part) in enumerate(zip(("femur", "hip"), parts, strict=True), 1):
            write_particles(tmp_path / f"{pattern.format(at, bone, number)}.particles", part)
    model = import_points(tmp_path)
    assert (model.names, model.cells.names) == (tuple(f"c_{n}" for n in range(6)), domains)
    assert model.members[3].points[:split] == pytest.approx(SHAPES[3, :split], abs=1e-5)
    (tmp_path / f"{pattern.format(3, 'hip', 2)}.particles").unlink()
    with pytest.raises(InputError, match="c_3: It has no particles for the domain"):
        import_points(tmp_path)


def test_particles_of_two_visits_stay_apart(tmp_path):
    for at, shape in enumerate(SHAPES):
        write_particles(tmp_path / f"c{at // 2}_d{at % 2 * 6 + 1}_local.particles", shape)
    assert import_points(tmp_path).names[:3] == ("c0_d1", "c0_d7", "c1_d1")


def test_a_shapeworks_workbook(tmp_path):
    rows = [["name", "local_particles_1", "group_sex"]]
    for at, shape in enumerate(SHAPES):
        write_particles(tmp_path / f"p/{at}.particles", shape)
        rows.append([f"c{at}", f"./p/{at}.particles", "FM"[at % 2]])
    workbook(tmp_path / "study.xlsx", optimize=[["key", "value"], ["name", 1]], data=rows)
    second = import_points(tmp_path).members[1]
    assert (second.name, second.covariates) == ("c1", {"sex": "M"})


def test_imported_landmarks_are_matched_by_label(tmp_path):
    for at, shape in enumerate(SHAPES):
        lines = [f"p{n} {x} {y} {z}\n" for n, (x, y, z) in enumerate(shape)]
        (tmp_path / f"{at}.txt").write_text("".join(lines[:: -1 if at == 0 else 1]))
    assert import_points(tmp_path).members[0].points == pytest.approx(SHAPES[0])


def test_points_that_do_not_correspond_are_refused(tmp_path):
    for at, shape in enumerate(SHAPES):
        write_particles(tmp_path / f"points/{at}.particles", shape[at == 2 :])
        cells = Cells((CELLS.triangles + (at == 3)) % 40)
        write_mesh(tmp_path / f"meshes/{at}.vtk", shape, cells)
        order = np.roll(np.arange(40), at == 4)
        lines = [f"F-{n} {x} {y} {z}\n" for n, (x, y, z) in zip(order, shape[order], strict=True)]
        (tmp_path / f"{at}.txt").write_text("".join(lines))
    for inputs, words in [
        (tmp_path / "points", "2: It has 39 points, but 0 has 40"),
        (tmp_path / "meshes", "3: Its triangles differ"),
        (sorted(tmp_path.glob("*.txt")), "4: Its landmarks .* another order"),
        (tmp_path / "0.txt", "at least two"),
    ]:
        with pytest.raises(InputError, match=words):
            import_points(inputs)
    (tmp_path / "points/2.particles").write_text("1 2 3\n4 5")
    with pytest.raises(InputError, match="not every line is x y z"):
        import_points(tmp_path / "points")


def test_real_files_of_other_tools(shared):
    project = shared / "data/formats/shapeworks/ellipsoid"
    model = import_points(project / "ellipsoid.swproj")
    assert model.names == import_points(project / "particles").names
    assert model.names == tuple(f"ellipsoid_0{n}_DT" for n in range(3))
    assert (model.members[0].points[0] == [-4.78881, 8.38264, 53.6589]).all()
    femurs = import_points(shared / "data/femur/landmarks")
    assert len({(each.name[-1], each.mirrored) for each in femurs.members}) == 2
    assert sum(each.mirrored for each in femurs.members) == 10


def test_slicersalt_export_needs_triangles(tmp_path):
    for flat in (outline_model(), study_model(SHAPES)):
        with pytest.raises(InputError, match="no triangles"):
            export_model(flat, "slicersalt", tmp_path / "salt")
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("model.ssm", "PK", "already a model"),
        ("empty.csv", "", "is empty"),
        ("long.csv", "id,x,y\n" + "a,0,0\na,1,0\na,0,1\n" * 2, "column headed subject"),
    ],
)
def test_a_lone_file_is_named_with_its_own_fault(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        import_points(tmp_path / name)
