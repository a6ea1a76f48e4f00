"""How truly `test` reports a loss of tissue that was planted in half of 60 hippocampi.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/atrophy.py HIPPOCAMPUS_LABELS WORK_FOLDER

The loss is planted in the input meshes, so it must survive the search for correspondence too.
"""

import sys
from pathlib import Path

import numpy as np
from scipy import ndimage

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.geometry.measures import enclosed_volume
from SSMCorrespondenceLib.geometry.volumes import isosurface
from SSMCorrespondenceLib.io.volumes import read_volume

COUNT, HEAD, MARGIN = 60, 1, 4


class Hippocampus:
    """One label volume of 1 mm voxels, as a depth below its surface on a grid twice as fine."""

    def __init__(self, path):
        labels = np.pad(read_volume(path).voxels, MARGIN)
        smooth = ndimage.gaussian_filter((labels > 0) * 1.0, 0.7)
        inside = ndimage.zoom(smooth, 2, order=1, grid_mode=True, mode="nearest") > 0.5
        distance = ndimage.distance_transform_edt
        steps = np.where(inside, distance(inside) - 0.5, 0.5 - distance(~inside))
        self.depth = ndimage.gaussian_filter(steps / 2, 1)
        nearest = labels[tuple(distance(labels == 0, return_indices=True)[1])]
        self.head = ndimage.gaussian_filter(np.kron(nearest == HEAD, np.ones((2, 2, 2))), 2)

    def surface(self, eroded_mm=0.0, scale=1.0):
        vertices, triangles = isosurface((self.depth - eroded_mm * self.head).astype("f4"), 0)
        return ssm.Surface(vertices / 2 * scale, triangles)

    def at(self, field, points):
        return ndimage.map_coordinates(field, 2 * points.T, order=1)


def built(path, hippocampi, **loss):
    """The model in which every second subject has the `loss`, and the true change of volume."""
    whole = [each.surface() for each in hippocampi]
    given = [e.surface(**loss) if at % 2 else whole[at] for at, e in enumerate(hippocampi)]
    logs = np.log([enclosed_volume(each.vertices, each.triangles) for each in given])
    if not path.exists():
        groups = [{"group": ("control", "loss")[at % 2]} for at in range(COUNT)]
        cohort = [
            ssm.Subject(f"s{at:02}", structures=(each,), covariates=groups[at])
            for at, each in enumerate(given)
        ]
        ssm.build(cohort, workers=ssm.Workers(1), mirror="never").save(path)
    return ssm.load_model(path), 100 * np.expm1(logs[1::2].mean() - logs[::2].mean())


def main(labels, work):
    hippocampi = [Hippocampus(path) for path in sorted(labels.iterdir())[:COUNT]]
    work.mkdir(exist_ok=True)
    losses = {"none": {}, "shrunk": {"scale": 0.9 ** (1 / 3)}, "eroded": {"eroded_mm": 1.0}}
    effects = {}
    for name, loss in losses.items():
        model, truth = built(work / f"{name}.ssm", hippocampi, **loss)
        effect = effects[name] = ssm.analyse_effect(model, "group")
        volume = effect.amounts["volume"]
        print(
            f"{name}: volume {volume.changes[0]:.1f}% {volume.intervals[0].round(1)}, truly "
            f"{truth:.1f}%, p = {volume.p_value:.2g}; shape p = {effect.p_global:.2g}"
        )
    pairs = zip(hippocampi, model.members, strict=True)
    head = np.mean([each.at(each.head, member.points) for each, member in pairs], 0)
    inside, outside = head > 0.95, head < 0.05
    for name, test in effects["eroded"].maps.items():
        values, found = test.effects[0], test.p_fwe <= 0.05
        print(
            f"{name}: {values[inside].mean():.2f} {test.unit} on the head, "
            f"{values[outside].mean():.2f} elsewhere; {found[inside].sum()} of {inside.sum()} "
            f"points significant there, and {found[outside].sum()} of {outside.sum()} elsewhere"
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
