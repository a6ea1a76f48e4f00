"""Time one step of a mode slider in the Slicer test host, from the widget's signal to the scene.

The panel's refresh and the displayable managers' updates are included; drawing is not.
"""

import argparse
import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import slicer_host
from support.slicer_host.specimens import sphere

from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=10_000)
    parser.add_argument("--subjects", type=int, default=60)
    arguments = parser.parse_args()
    vertices, triangles = sphere(arguments.points)
    noise = np.random.default_rng(0).normal(0, 0.05, (arguments.subjects, *vertices.shape))
    members = [Member(str(n), vertices * [20, 10, 15] + each) for n, each in enumerate(noise)]
    model = ShapeModel.from_members(members, Cells(triangles))

    host = slicer_host.start()
    widget = host.openPanel()
    start = time.process_time()
    widget.logic.showModel(model)
    host.settle()
    print(f"{model}: shown in {time.process_time() - start:.2f} CPU s")
    explore = next(each for each in widget.panel.sections if each.design == "Explore")
    for arrows in (False, True):
        widget.logic.restyle(arrows=arrows)
        host.threeD.pixels()
        times = []
        for value in range(-300, 300, 3):
            start = time.perf_counter(), time.process_time()
            explore.rows[0][1].slider.setValue(value)
            times.append((time.perf_counter() - start[0], time.process_time() - start[1]))
        (wall, cpu), (slow, _) = np.percentile(times, [50, 95], axis=0) * 1000
        style = "colours and arrows" if arrows else "colours"
        print(f"{style}: median {wall:.1f} ms ({cpu:.1f} CPU ms), 95th percentile {slow:.1f} ms")


if __name__ == "__main__":
    main()
