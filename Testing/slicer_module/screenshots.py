"""Walk the tutorials in the test host, print what the panel says, and draw the manual's pictures.

Run it as a script, with the names of any of the walks. All but `samples` read the public cohorts
in SSM_SHARED. Where a user would click on a shape, a published landmark is placed instead.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import slicer
from PyQt5 import QtCore, QtGui

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from judging import DATA
from measures import by_raters
from support import slicer_host
from support.slicer_host.clicks import Driver
from support.slicer_host.specimens import TO_RAS

from SSMCorrespondenceLib.io.points.markups import read_landmarks

PICTURES, ICONS = slicer_host.ROOT / "docs" / "images", slicer_host.ROOT / "Resources" / "Icons"
PANEL_WIDTH, SIZE = 440, (680, 560)
# For pictures that are only to be looked at, and do not go into the manual.
SCRATCH = Path(tempfile.gettempdir())
FEMUR = """head = sphere(H1..H6)
neck = axis(centre(N1..N4), head)
shaft = -axis(plane)
neck_shaft = angle(neck, shaft)
offset = length(head, shaft)"""


def image(pixels):
    rgb = np.ascontiguousarray(pixels, np.uint8)
    height, width = rgb.shape[:2]
    return QtGui.QImage(rgb.data, width, height, 3 * width, QtGui.QImage.Format_RGB888).copy()


def save(name, user, view=None, folder=None):
    """The panel, beside the pixels of a `view` if there is one."""
    user.widget.parent.resize(PANEL_WIDTH, SIZE[1])
    for _ in range(3):
        user.host.settle()
    width = PANEL_WIDTH + SIZE[0] * (view is not None)
    picture = QtGui.QImage(width, SIZE[1], QtGui.QImage.Format_RGB888)
    painter = QtGui.QPainter(picture)
    painter.drawPixmap(0, 0, user.widget.parent.real.grab())
    if view is not None:
        painter.drawImage(PANEL_WIDTH, 0, image(view))
    painter.end()
    picture.save(str((folder or PICTURES) / f"{name}.png"), quality=0)
    print(f"{name}: {user.message}", flush=True)


def threeD(user):
    user.host.settle()
    return user.host.threeD.pixels()


def fourUp(user):
    small = threeD(user).reshape(SIZE[1] // 2, 2, SIZE[0] // 2, 2, 3).mean((1, 3))
    red, green, yellow = (view.pixels() for view in user.host.slices)
    return np.vstack([np.hstack([red, small]), np.hstack([green, yellow])])


def turn(user, degrees):
    camera = user.host.threeD.renderer.GetActiveCamera()
    camera.Azimuth(degrees)


def build(user, name):
    print(f"{name}:", user["build"].press("build"), flush=True)
    check = user["check"]
    for row in zip(check.column(0), check.column(2), strict=True):
        if row[1] != "Good":
            print("  ", *row)


def clicked(user, points, labels=()):
    """Place (K, 3) LPS points in the active markups node, as clicks do. Returns the node."""
    selection = user.host.application.GetSelectionNode()
    node = user.host.scene.GetNodeByID(selection.GetActivePlaceNodeID())
    for number, point in enumerate((points * TO_RAS).tolist()):
        if number < node.GetNumberOfControlPoints():
            node.SetNthControlPointPosition(number, point)
        else:
            node.AddControlPoint(point, *labels[number : number + 1])
    return node


def thumbnail(user, study):
    user.widget.logic.restyle(colours=False)
    small = image(threeD(user)).scaledToHeight(128, QtCore.Qt.SmoothTransformation)
    small.save(str(ICONS / f"SSMCorrespondence{study}.png"), quality=0)
    user.widget.logic.restyle(colours=True)


def samples(user):
    user["build"].choose("sample", "Hippocampi")
    build(user, "hippocampi")
    explore = user["explore"]
    thumbnail(user, "Hippocampi")
    explore.press("sideBySide")
    thumbnail(user, "Visits")
    user["check"].press("grid")
    save("slicer-grid", user, threeD(user))
    groups = user["groups"]
    groups.tick("adjust", "age")
    print(groups.press("test"), user.summary)
    new = user["new"]
    new.pick("subjects", "labels")
    print(new.press("fit"), user.summary)
    new.pick("subjects", "part")
    print(new.press("complete"), user.summary)
    save("slicer-complete", user, threeD(user))
    segment = user["segment"]
    segment.pick("scans", "scan")
    print(segment.press("run"), user.summary)
    save("slicer-segment", user, fourUp(user))

    user.host.scene.Clear()
    user["build"].choose("sample", "Hip joints")
    build(user, "hips")
    thumbnail(user, "Hips")
    user["explore"].tick("structures", "socket", on=False)
    user["explore"].slide(1, 2)
    save("slicer-joint", user, threeD(user))


def ankles(user):
    user["build"].press("file", DATA / "ankle" / "subjects.csv")
    build(user, "ankles")
    user["explore"].press("sideBySide")
    user.host.threeD.renderer.GetActiveCamera().Zoom(1.42)
    save("slicer-modes", user, threeD(user))


def kidneys(user):
    user["build"].press("file", DATA / "kidney" / "subjects.csv")
    save("group-build", user)
    build(user, "kidneys")
    check = user["check"]
    check.select("case_00018_R")
    save("group-check", user, fourUp(user))
    check.select(worst := check.column(0)[0])
    check.press("pose")
    save("group-pose", user, threeD(user))
    check.press("exclude")
    print("Left out", worst)
    build(user, "kidneys again")
    groups = user["groups"]
    groups.pick("variable", "sex")
    groups.tick("adjust", "age", "tumour")
    print(groups.press("test"), user.summary)
    save("group-test", user, threeD(user))


def femurs(user):
    logic = user.widget.logic
    user["build"].press("folder", DATA / "femur_cut" / "meshes")
    build(user, "femurs")
    (name,) = logic.suggestSubjects(1)
    check = user["check"]
    check.select("z001_L")
    check.select("Whole cohort")
    save("femur-extent", user, threeD(user))
    marks = np.loadtxt(DATA / "femur" / "landmarks" / f"{name}.txt")
    measure = user["measure"]
    measure.pick("source", name)
    measure.choose("draw", "Landmarks")
    clicked(user, marks[:10], [*(f"H{n}" for n in range(1, 7)), *(f"N{n}" for n in range(1, 5))])
    measure.choose("draw", "Plane")
    down = marks[13:].mean(0) - marks[6:10].mean(0)
    down /= np.linalg.norm(down)
    plane = clicked(user, (marks[11:12] + marks[12:13]) / 2 + 26 * down)
    plane.SetNormal(down * TO_RAS)
    plane.SetSize(70, 70)
    measure.enter("define", FEMUR)
    save("femur-marks", user, threeD(user))
    print(name, measure.press("run"), user.summary)
    table, others = (
        logic.finding("measure").find("table.measures"),
        np.not_equal(logic.model.names, name),
    )
    truth = np.transpose([*map(by_raters, logic.model.names)])
    for column, theirs in zip(("head_radius_mm", "neck_shaft_degrees"), truth, strict=False):
        errors = np.abs(slicer.util.arrayFromTableColumn(table, column) - theirs)[others]
        print(f"{column}: mean error {errors.mean():.2f}, greatest {errors.max():.2f}")
    user["explore"].slide(1, 2)
    user["explore"].press("colours")
    turn(user, 40)
    save("femur-measurements", user, threeD(user))
    groups = user["groups"]
    groups.pick("table", "The measurements")
    groups.pick("variable", "neck_shaft_degrees")
    print(groups.press("test"), user.summary)
    region = user["region"]
    region.choose("draw", "Closed curve")
    member = logic.model.members[logic.model.names.index(name)]
    around = marks[6:10][
        np.argsort(np.arctan2(*np.linalg.svd(marks[6:10] - marks[6:10].mean(0))[0].T[:2]))
    ]
    nearest = np.linalg.norm(member.points[:, None] - around, axis=2).argmin(0)
    clicked(user, logic.model.mean[nearest])
    turn(user, 40)
    save("femur-curve", user, threeD(user))
    print(region.press("run"))
    save("femur-head", user, threeD(user), SCRATCH)


def _marked(user, count, landmarksOf, labels=()):
    carry = user["carry"]
    for _ in range(count):
        carry.press("suggest")
        name = carry["marks"][-1].GetName()
        clicked(user, landmarksOf(name), labels)
    return carry


def skulls(user):
    """Their meshes have no stated licence, so the manual's picture is of the panel alone."""
    user["build"].press("folder", DATA / "skull" / "meshes")
    build(user, "skulls")
    truth = {e.stem: np.loadtxt(e) for e in (DATA / "skull" / "landmarks").glob("*.txt")}
    carry = _marked(user, 5, truth.get)
    save("skull-marking", user, threeD(user), SCRATCH)
    print(carry.press("run"), user.summary)
    save("skull-panel", user)
    folder, marked = user.widget.logic.finding("carry").files, {e.GetName() for e in carry["marks"]}
    gaps = [read_landmarks(folder / "landmarks" / f"{e}.mrk.json").points - truth[e] for e in truth]
    errors = {e: np.sqrt((gap**2).sum(1).mean()) for e, gap in zip(truth, gaps, strict=True)}
    print(marked, "RMS on the others:", np.mean([errors[e] for e in errors if e not in marked]))
    user["analyse"].pick("view", next(e for e in truth if e not in marked))
    save("skull-carried", user, threeD(user), SCRATCH)


def tali(user):
    """The skull tutorial's steps on bones that may be pictured. The marks are their extremes."""
    logic = user.widget.logic
    user["build"].press("folder", DATA / "ankle" / "talus")
    build(user, "tali")
    ways = {"front": (0, -1, 0), "back": (0, 1, 0), "top": (0, 0, 1), "side": (1, 0, 0)}
    numbers = (logic.model.mean @ np.transpose([*ways.values()])).argmax(0)
    byName = dict(zip(logic.model.names, logic.model.members, strict=True))
    carry = _marked(user, 3, lambda name: byName[name].points[numbers], list(ways))
    print(carry.press("run"), user.summary)
    marked = {each.GetName() for each in carry["marks"]}
    user["analyse"].pick("view", next(each for each in byName if each not in marked))
    save("landmarks-carried", user, threeD(user))


def main():
    host = slicer_host.start(size=SIZE)
    host.qt.setFont(QtGui.QFont("DejaVu Sans", 9))
    user = Driver(host, host.openPanel())
    walks = {each.__name__: each for each in (samples, ankles, kidneys, femurs, skulls, tali)}
    for name in sys.argv[1:] or walks:
        host.scene.Clear()
        walks[name](user)


if __name__ == "__main__":
    main()
