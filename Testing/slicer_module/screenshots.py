"""Draw the pictures of docs/slicer*.md in the test host. Run it as a script."""

import sys
from pathlib import Path

import numpy as np
from PyQt5 import QtGui

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import slicer_host
from support.scans import write_solids
from support.slicer_host.clicks import pick, press
from support.slicer_host.specimens import labelNode, volumeNode

PANEL_WIDTH, SIZE = 460, (920, 800)


def save(name, host, widget, view):
    host.settle()
    widget.parent.resize(PANEL_WIDTH, SIZE[1])
    host.settle()
    rgb = np.ascontiguousarray(view, np.uint8)
    picture = QtGui.QImage(PANEL_WIDTH + SIZE[0], SIZE[1], QtGui.QImage.Format_RGB888)
    painter = QtGui.QPainter(picture)
    painter.drawPixmap(0, 0, widget.parent.real.grab())
    painter.drawImage(PANEL_WIDTH, 0, QtGui.QImage(rgb.data, *SIZE, 3 * SIZE[0], picture.format()))
    painter.end()
    picture.save(str(slicer_host.ROOT / "docs" / "images" / f"slicer-{name}.png"), quality=0)


def fourUp(host):
    red, green, yellow = (view.pixels() for view in host.slices)
    small = host.threeD.pixels().reshape(SIZE[1] // 2, 2, SIZE[0] // 2, 2, 3).mean((1, 3))
    return np.vstack([np.hstack([red, small]), np.hstack([green, yellow])])


def main():
    host = slicer_host.start(size=SIZE)
    host.qt.setFont(QtGui.QFont("DejaVu Sans", 8))
    widget = host.openPanel()
    panel = {section.design: section for section in widget.panel.sections}
    build, explore, check = panel["Build"], panel["Explore"], panel["Check"]
    panel["Inputs"].ui.sampleButton.click()
    build.ui.buildButton.click()
    host.settle(until=lambda: not build.job)
    explore.rows[0][1].spinBox.setValue(2.5)
    explore.ui.arrowsBox.click()
    save("explore", host, widget, host.threeD.pixels())
    explore.ui.arrowsBox.click()
    explore.ui.sideBySideButton.click()
    for name, section in panel.items():
        section.setOpen(name in ("Inputs", "Explore"))
    save("modes", host, widget, host.threeD.pixels())
    for name, section in panel.items():
        section.setOpen(name in ("Check", "Evaluate", "Files"))
    check.ui.gridButton.click()
    save("grid", host, widget, host.threeD.pixels())
    check.ui.subjectButton.click()
    save("subject", host, widget, fourUp(host))
    analyses(host, widget, panel)


def analyses(host, widget, panel):
    logic, folder = widget.logic, host.folder / "study"
    labels = write_solids(folder, 31)
    cohort = [folder / "labels" / "subjects.csv"]
    logic.build(host.module.Inputs(cohort, exclude=["subject_31"], images=folder / "images"))

    def only(*names):
        host.settle()
        for name, section in panel.items():
            section.setOpen(name in names)
        return panel[names[0]]

    groups = only("Groups")
    groups.ui.adjustList.item(1).setCheckState(2)
    press(host, groups, "testButton")
    save("groups", host, widget, host.threeD.pixels())

    voxels = np.pad(labels[-1].voxels > 0, 4)
    inside = np.argwhere(voxels)
    body = inside[np.abs(inside[:, 1] - inside[:, 1].mean() - 4) < 1]
    voxels |= (
        np.linalg.norm(np.indices(voxels.shape).T - body[body[:, 2].argmin()], axis=-1).T < 3.5
    )
    new = only("NewSubjects")
    labelNode("New patient", voxels.T.astype(np.uint8))
    pick(host, new.subjects.box, "New patient")
    press(host, new, "fitButton")
    save("fit", host, widget, host.threeD.pixels())

    segment = only("Segment")
    volumeNode(folder / "images" / "subject_31.nii.gz", "New scan")
    pick(host, segment.scan.box, "New scan")
    press(host, segment, "segmentButton")
    save("segment", host, widget, fourUp(host))


if __name__ == "__main__":
    main()
