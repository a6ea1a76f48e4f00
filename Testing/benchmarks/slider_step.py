"""Time opening a model, and one step of a mode slider, in the Slicer test host.

A step runs from the widget's signal to the scene. The panel's refresh and the displayable
managers' updates are included; drawing is not. The panel's height is printed too.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import slicer_host
from support.slicer_host.clicks import Driver
from support.slicer_host.specimens import sphere

from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells


def timed(action):
    """In CPU seconds."""
    start = time.process_time()
    action()
    return time.process_time() - start


def measure(user, subjects, points):
    host, logic = user.host, user.widget.logic
    vertices, triangles = sphere(points)
    noise = np.random.default_rng(0).normal(0, 0.05, (subjects, *vertices.shape))
    members = [Member(str(n), vertices * [20, 10, 15] + each) for n, each in enumerate(noise)]
    ShapeModel.from_members(members, Cells(triangles)).save(path := host.folder / f"{subjects}.ssm")
    host.scene.Clear()
    opening = timed(lambda: (logic.openModel(path), host.settle()))
    print(f"{logic.model}: opened in {opening:.2f} s, Check {timed(lambda: user['check']):.2f} s")
    slider = user["explore"].page.sliders[0].slider
    for arrows in (False, True):
        logic.restyle(arrows=arrows)
        host.threeD.pixels()
        times = [timed(lambda at=at: slider.setValue(at)) for at in range(-300, 300, 3)]
        median, slow = np.percentile(times, [50, 95]) * 1000
        style = "colours and arrows" if arrows else "colours"
        print(f"  {style}: median {median:.1f} ms, 95th percentile {slow:.1f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=1024)
    parser.add_argument("--subjects", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    host = slicer_host.start()
    user = Driver(host, host.openPanel())
    sizes = user.widget.parent.sizeHint.height(), user.widget.parent.minimumSizeHint.height()
    print("The panel asks for {} pixels of height, and needs {}.".format(*sizes))
    for subjects in arguments.subjects:
        measure(user, subjects, arguments.points)


if __name__ == "__main__":
    main()
