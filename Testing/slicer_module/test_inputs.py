"""Nodes and amended lists reach the child process intact, and the inputs stay as they were."""

from dataclasses import replace

import numpy as np
import pytest
import slicer
import vtk
from support.slicer_host import specimens
from support.slicer_host.specimens import (
    CENTRE,
    TO_RAS,
    add,
    centreOf,
    labelNode,
    markups,
    offEllipsoid,
    radii,
    voxels,
)

from SSMCorrespondenceLib.errors import InputError

SIZES = radii(4)


def segmentation(name, size):
    """Two segments that overlap, and so lie in two layers."""
    node = add("Segmentation", name)
    for segment, its in (("Oedema", size * 1.3), ("Core, solid", size)):
        labels = labelNode(segment, voxels(its))
        image = slicer.vtkSlicerSegmentationsModuleLogic.CreateOrientedImageDataFromVolumeNode(
            labels
        )
        image.UnRegister(None)
        node.AddSegmentFromBinaryLabelmapRepresentation(image, segment)
        slicer.mrmlScene.RemoveNode(labels)
    assert node.GetSegmentation().GetNumberOfLayers() == 2
    return node


def meshNode(name, size):
    from SSMCorrespondenceSlicer.scene.meshes import shapesMesh

    vertices, triangles = specimens.sphere(400)
    node = add("Model", name)
    node.SetAndObservePolyData(
        shapesMesh(vertices[None] * size + CENTRE, specimens.Cells(triangles))
    )
    node.CreateDefaultDisplayNodes()
    return node


def curveNode(name, size):
    angles = np.arange(12) * np.pi / 6
    return markups(
        "ClosedCurve", name, np.c_[np.cos(angles), np.sin(angles), 0 * angles] * size + CENTRE
    )


def shift(node, lps, warped=False):
    transform = vtk.vtkTransform()
    transform.Translate(np.multiply(lps, TO_RAS))
    if warped:
        corners, moved = vtk.vtkPoints(), vtk.vtkPoints()
        for corner in np.vstack([np.eye(3), -np.eye(3)]) * 100:
            corners.InsertNextPoint(corner)
        transform.TransformPoints(corners, moved)
        transform = vtk.vtkThinPlateSplineTransform()
        transform.SetBasisToR()
        transform.SetSourceLandmarks(corners)
        transform.SetTargetLandmarks(moved)
    parent = add("Transform", "shift")
    parent.SetAndObserveTransformToParent(transform)
    node.SetAndObserveTransformNodeID(parent.GetID())
    return parent


@pytest.mark.parametrize("warped", [False, True], ids=["linear", "non-linear"])
@pytest.mark.parametrize(
    "make", [segmentation, lambda name, size: labelNode(name, voxels(size)), meshNode, curveNode]
)
def test_parent_transforms_are_honoured_and_inputs_untouched(host, exported, make, warped):
    node = make("a/b", SIZES[0])
    shift(shift(node, [3, 0, 0], warped), [0, -4, 2])
    state = lambda: (node.GetMTime(), node.GetStorageNode(), len(specimens.sceneNodes()))  # noqa: E731
    before, bounds, after = state(), np.zeros(6), np.zeros(6)
    node.GetBounds(bounds)
    ((subject, (structure,)),) = exported(node)
    assert subject.name == "a_b"
    np.testing.assert_allclose(centreOf(structure) - CENTRE, [3, -4, 2], atol=0.1)
    node.GetBounds(after)
    assert (state(), after.tolist()) == (before, bounds.tolist())


def test_a_segment_made_from_a_model_is_read_as_labels(exported):
    node = add("Segmentation", "surfaces")
    node.SetSourceRepresentationToClosedSurface()
    node.AddSegmentFromClosedSurfaceRepresentation(meshNode("m", SIZES[0]).GetPolyData(), "Bone")
    ((_, (mask,)),) = exported(node, ["Bone"])
    np.testing.assert_allclose(centreOf(mask), CENTRE, atol=0.2)
    assert not mask.cut
    assert node.GetSegmentation().GetSourceRepresentationName() == "Closed surface"


def converted(name, array, withScan=False):
    """As "Convert labelmap to segmentation node" makes it. Label 1 is an organ, and 2 a table."""
    node, labels = add("Segmentation", name), labelNode("scan", array)
    node.CreateDefaultDisplayNodes()
    if withScan:
        node.SetReferenceImageGeometryParameterFromVolumeNode(labels)
    slicer.vtkSlicerSegmentationsModuleLogic.ImportLabelmapToSegmentationNode(labels, node)
    slicer.mrmlScene.RemoveNode(labels)
    for number in range(node.GetSegmentation().GetNumberOfSegments()):
        node.GetSegmentation().GetNthSegment(number).SetName(["organ", "table"][number])
    return node


def onTable(size):
    array = voxels(size)
    array[5:36, 32:35, 5:36] = 2
    return array


def show(node, number, visible):
    key = node.GetSegmentation().GetNthSegmentID(number)
    node.GetDisplayNode().SetSegmentVisibility(key, visible)


def test_a_hidden_segment_is_modelled_only_if_it_is_named(exported):
    node = converted("a", onTable(SIZES[0]))
    show(node, 1, False)
    node.SetDisplayVisibility(False)
    ((_, (organ,)),), ((_, (table,)),) = exported(node), exported(node, ["Table"])
    assert (organ.voxels.sum(), table.voxels.sum()) == (voxels(SIZES[0]).sum(), 31 * 31 * 3)
    assert node.GetSegmentation().GetNumberOfSegments() == 2
    show(node, 0, False)
    with pytest.raises(InputError, match="a: All its segments are hidden"):
        exported(node)


def test_segments_are_named_as_loosely_as_in_files(exported):
    node = converted("a", onTable(SIZES[0]))
    node.GetSegmentation().GetNthSegment(0).SetName("Kidney_Left")
    ((_, (mask,)),) = exported(node, ["kidney left", "table"])
    assert mask.voxels.sum() == np.count_nonzero(onTable(SIZES[0]))


def test_the_panel_asks_when_subjects_show_different_segments(host, panel, logic):
    nodes = [converted(name, onTable(size)) for name, size in zip("abc", SIZES, strict=False)]
    for node in nodes[:2]:
        show(node, 1, False)
    build = panel["build"]
    build.addNodes()
    assert "c: Its visible segments are organ, table" in build.press("build", False)
    assert [bool(each) for each in build.column(2)] == [False, False, True]
    assert build.press("check", True) == "3 of 3 subjects can be used."
    assert "organ?" in host.user.asked[-1][0] and build["labels"] == ["organ"]
    assert build.column(2) == ["Ready."] * 3


def test_only_the_border_of_a_scan_cuts_a_segmentation(exported):
    whole, cut = voxels(SIZES[0]), voxels(SIZES[0])[:, :, :26].copy()
    nodes = [converted("bare", whole), converted("whole", whole, True), converted("cut", cut, True)]
    tight = whole[tuple(slice(each.min(), each.max() + 1) for each in np.nonzero(whole))]
    nodes.append(converted("cropped", tight.copy(), True))
    assert [mask.cut for _, (mask,) in exported(nodes)] == [False, False, True, False]


def test_some_nodes_are_chosen_and_named_after_their_patients_or_files(
    host, panel, logic, tmp_path
):
    hierarchy = host.scene.GetSubjectHierarchyNode()
    for patient, names in {
        "Doe^Jane": ["Segmentation"],
        "Bob": ["left", "right"],
        "Eve": ["x"],
    }.items():
        item = hierarchy.CreateSubjectItem(hierarchy.GetSceneItemID(), patient)
        hierarchy.SetItemAttribute(item, "DICOM.PatientID", "P07" * (patient == "Doe^Jane"))
        study = hierarchy.CreateStudyItem(item, "CT")
        for name in names:
            hierarchy.SetItemParent(hierarchy.GetItemByDataNode(add("Segmentation", name)), study)
    loaded = []
    for folder, name in (("p1", "seg"), ("p2", "seg_1")):
        path = specimens.writeLabels(tmp_path / folder, 1)[0].rename(
            tmp_path / folder / "seg.nii.gz"
        )
        loaded.append(specimens.volumeNode(path, name, labels=True))
    drawn = add("Segmentation", "Segmentation_1")
    drawn.SetReferenceImageGeometryParameterFromVolumeNode(labelNode("case9", voxels(SIZES[0])))
    build = panel["build"]
    build.addNodes("Segmentations", "Doe^Jane", "Bob", "Segmentation_1")
    build.addNodes("Label maps", "seg", "seg_1")
    assert build.column(0) == ["P07", "Bob_left", "Bob_right", "case9", "p1_seg", "p2_seg"]
    loaded[0].SetName("Anna")
    assert [each.name for each in logic.inputs.included()][-2:] == ["Anna", "p2_seg"]


def test_a_curve_is_taken_as_drawn(exported):
    ((_, (contour,)),) = exported(curveNode("c", SIZES[0]))
    assert contour.closed
    assert len(contour.vertices) > 50
    assert offEllipsoid(contour.vertices, SIZES[0]) < 0.05


def test_a_table_describes_nodes_and_point_lists_match_by_name(host, exported, tmp_path):
    nodes = [meshNode(name, SIZES[0]) for name in ("case1", "case10", "case1_b")]
    lists = [
        markups("Fiducial", f"{n.GetName()} marks", np.eye(3) * k) for k, n in enumerate(nodes, 1)
    ]
    table = tmp_path / "facts.csv"
    table.write_text("subject;side;note\ncase10;left;=1+1\ncase1;R;a,b\ncase1_b;;\n")
    inputs = host.module.Inputs([*nodes, table], sides={"case1_b": "L"}, landmarks=lists[::-1])
    subjects = [subject for subject, _ in exported(inputs)]
    assert [(each.side, each.covariates["note"]) for each in subjects] == [
        ("R", "a,b"),
        ("L", "=1+1"),
        ("L", ""),
    ]
    np.testing.assert_allclose(
        [each.landmarks for each in subjects], [np.eye(3) * k for k in (1, 2, 3)]
    )
    with pytest.raises(InputError, match="case1: 0 point lists"):
        exported(host.module.Inputs(nodes, landmarks=lists[1:]))


def test_one_outline_of_a_long_table_can_be_left_out(host, exported, tmp_path):
    rows = [f"{name},{x},{x * x}" for name in "abc" for x in range(4)]
    (table := tmp_path / "outlines.csv").write_text("\n".join(["subject,x,y", *rows]))
    found = exported(host.module.Inputs([table], exclude=["b"]))
    assert [subject.name for subject, _ in found] == ["a", "c"]
    np.testing.assert_allclose(found[1][1][0].vertices, [[x, x * x, 0] for x in range(4)])
    with pytest.raises(InputError, match="B: No subject has this name"):
        exported(host.module.Inputs([table], exclude=["B"]))


def test_a_model_of_layered_segments_lies_on_them(host, logic):
    nodes = [segmentation("Segmentation", size) for size in SIZES]
    shift(nodes[1], [30, 0, 0])
    model = logic.build(nodes, labels=["Core, solid"], points=128)
    assert len(set(model.names)) == 4
    for number, (member, size) in enumerate(zip(model.members, SIZES, strict=True)):
        assert offEllipsoid(member.points, size, np.add(CENTRE, [30 * (number == 1), 0, 0])) < 0.4
    logic.showSubject(model.names[1])
    assert (
        logic.results.find("stage.source.0").GetTransformNodeID() == nodes[1].GetTransformNodeID()
    )
    logic.results.removeAll()
    assert all(node.GetScene() for node in nodes)


def test_curves_drawn_in_3d_come_back_where_they_were(logic):
    nodes = [curveNode(f"curve {n}", size) for n, size in enumerate(SIZES)]
    model = logic.build(nodes, points=32)
    assert logic.showShape([1]).GetPolyData().GetNumberOfLines() == 32
    assert offEllipsoid(model.members[2].points, SIZES[2]) < 0.05
    logic.showSubject("curve 2")
    assert logic.results.state["sourceShown"]


def test_problems_name_the_nodes_and_not_their_temporary_files(logic):
    nodes = [labelNode(f"case {n}", voxels(size) * (n % 2)) for n, size in enumerate(SIZES)]
    problems = logic.check(nodes)
    assert [problem.subject for problem in problems] == ["case 0", "case 2"]
    assert all("no labelled voxels" in problem.cause for problem in problems)


def test_nodes_without_content_are_all_named(logic):
    nodes = [add(kind, kind) for kind in ("Segmentation", "LabelMapVolume", "Model")]
    assert [problem.subject for problem in logic.check(nodes)] == [n.GetName() for n in nodes]
    with pytest.raises(InputError, match="kind Table cannot be an input"):
        logic.build([*nodes, add("Table", "table")])


def test_inputs_are_hidden_only_when_asked(host, panel, logic):
    from SSMCorrespondenceSlicer.scene import sources

    nodes = [meshNode(f"case {n}", size * 1.5) for n, size in enumerate(SIZES)]
    logic.showModel(specimens.ellipsoids(4))
    sources.link(logic.results, host.module.Inputs(nodes).included(), {})
    box = panel["explore"].widget("hide")
    covered = specimens.drawn(host.threeD.pixels()).sum()
    assert box.visible
    assert not box.checked
    box.click()
    assert specimens.drawn(host.threeD.pixels()).sum() < 0.6 * covered
    box.click()
    assert all(node.GetDisplayVisibility() for node in nodes)


@pytest.mark.parametrize("suffix", [".seg.nrrd", ".vtp", ".mrk.json", ".off", ".csv"])
def test_each_kind_of_source_is_shown_with_its_scan(host, logic, cohort, tmp_path, suffix):
    from SSMCorrespondenceSlicer.scene import files, sources

    path = tmp_path / f"case 0{suffix}"
    if make := {".seg.nrrd": segmentation, ".vtp": meshNode, ".mrk.json": curveNode}.get(suffix):
        files.exportNode(make("source", SIZES[0]), tmp_path / "case 0")
    else:
        corners = CENTRE + np.array([[1, 1, 1], [1, -1, -1], [-1, 1, -1], [-1, -1, 1]])
        head, tail = ("OFF\n4 2 0", "3 0 1 2\n3 0 3 1") if suffix == ".off" else ("x y z", "")
        np.savetxt(path, corners, header=head, footer=tail, comments="")
        path.write_text(path.read_text().replace(" ", "," if suffix == ".csv" else " "))
    (table := tmp_path / "t.csv").write_text(
        f"file,image\n{path},{cohort / 'case 0.nii.gz'}", "utf-8"
    )
    model = specimens.ellipsoids()
    logic.showModel(replace(model, members=model.members[:1]))
    sources.link(logic.results, host.module.Inputs([table]).included(), {})
    before = set(specimens.sceneNodes())
    logic.showSubject("case 0")
    source, bounds = logic.results.find("stage.source.0"), np.zeros(6)
    source.GetRASBounds(bounds)
    np.testing.assert_allclose(bounds.reshape(3, 2).mean(1) * TO_RAS, CENTRE, atol=0.1)
    assert not source.GetStorageNode()
    assert host.slices[0].logic.GetBackgroundLayer().GetVolumeNode().GetName() == "case 0.nii.gz"
    logic.showShape()
    assert set(specimens.sceneNodes()) == before
