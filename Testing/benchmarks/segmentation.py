"""Dice, time and flags of the search on hippocampi that the model has not seen.

OPENBLAS_NUM_THREADS=1 python Testing/benchmarks/segmentation.py ../shared/data/hippocampus

Settings were chosen with `--train 70 --test 70 100`, which leaves the last 30 scans unseen.
"""

import argparse
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.scan_faults import REPLACEMENTS, replace_structure
from support.scans import dice, save, scan_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.analyse.segmentation.labels import label_volume
from SSMCorrespondenceLib.analyse.segmentation.start import Start
from SSMCorrespondenceLib.io.volumes import read_volume
from SSMCorrespondenceLib.pipeline.segment import segment

METHODS = {
    "PCA": {"mrf": False},
    "ICA": {"modes": "ica", "mrf": False},
    "ICA with the MRF": {"modes": "ica"},
    "PCA with the MRF (default)": {},
}
RANDOM = np.random.default_rng(0)


def turned(voxels, truth, matrix):
    axis = RANDOM.standard_normal(3)
    rotation = Rotation.from_rotvec(30 * axis / np.linalg.norm(axis), degrees=True).as_matrix()
    return voxels, truth, np.vstack([rotation @ matrix[:3], matrix[3]])


def thick(voxels, truth, matrix):
    return ndimage.uniform_filter1d(voxels, 3, 1)[:, ::3], truth[:, ::3], matrix * [1, 3, 1, 1]


def padded(voxels, truth, matrix):
    widths = [(120, 100), (90, 110), (80, 70)]
    return np.pad(voxels, widths), np.pad(truth, widths), matrix


def noise(voxels, truth, matrix):
    white = RANDOM.standard_normal(np.add(voxels.shape, 40))
    return ndimage.gaussian_filter(white, RANDOM.uniform(0, 3)), np.pad(truth, 20), matrix


def wrong_place(voxels, truth, matrix):
    """Real tissue in which no hippocampus lies as one does."""
    return *(
        np.pad(a, 20, "reflect")[..., ::-1].transpose(2, 0, 1) for a in (voxels, truth)
    ), matrix


def wrong_organ(voxels, truth, matrix):
    ball = np.linalg.norm((np.indices(truth.shape).T - np.divide(truth.shape, 2)).T, axis=0) < 11
    return scan_of(ball, RANDOM.integers(1000)), truth, matrix


def replaced(voxels, truth, matrix, kind):
    return replace_structure(voxels, truth, kind), truth, matrix


CHANGES = {
    "The other side": lambda voxels, truth, matrix: (voxels[::-1], truth[::-1], matrix),
    "Turned by 30°": turned,
    "3 mm slices": thick,
    "In an empty head-sized volume": padded,
    "Noise": noise,
    "Wrong place": wrong_place,
    "Wrong organ": wrong_organ,
    **{f"Structure replaced: {kind}": partial(replaced, kind=kind) for kind in REPLACEMENTS},
}


def measure(name, model, paths, truths, **how):
    scores, flags, seconds = [], 0, 0
    for path, truth in zip(paths, truths, strict=True):
        start = time.process_time()
        (found,) = segment(model, path, ssm.Workers(1), **how)
        labels = found.labels()
        seconds += time.process_time() - start
        scores.append(dice(labels, truth))
        flags += found.flagged
    print(
        f"{name}: Dice {np.mean(scores):.4f} ± {np.std(scores, ddof=1):.3f}, worst "
        f"{min(scores):.3f}, {flags}/{len(paths)} flagged, {seconds / len(paths):.2f} CPU s each",
        flush=True,
    )


def unmoved(model, truth):
    centre = Start.of(model, truth, None, "").centre
    return dice(label_volume(model, model.mean - model.mean.mean(0) + centre, truth), truth)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--train", type=int, default=100)
    parser.add_argument("--test", type=int, nargs=2, default=[100, 130])
    parser.add_argument("--changed", type=int, default=10, help="Scans to alter in each way.")
    parser.add_argument("--appearance", type=float, default=0)
    arguments = parser.parse_args()
    cohort = ssm.read_cohort(arguments.data / "labels", images=arguments.data / "images")
    start = time.process_time()
    model = ssm.build(
        cohort[: arguments.train], None, ssm.Workers(1), appearance=arguments.appearance
    )
    print(f"Built in {time.process_time() - start:.0f} CPU s")
    tested = cohort[slice(*arguments.test)]
    paths, truths = [s.image for s in tested], [read_volume(s.files[0]) for s in tested]
    scores = [unmoved(model, truth) for truth in truths]
    print(f"Unmoved: {np.mean(scores):.4f} ± {np.std(scores, ddof=1):.3f}, worst {min(scores):.3f}")
    for name, how in METHODS.items():
        measure(name, model, paths, truths, **how)
    for name, change in CHANGES.items() if arguments.changed else ():
        with tempfile.TemporaryDirectory() as folder:
            files, changed = [], []
            for path, truth in zip(paths[: arguments.changed], truths, strict=False):
                voxels = read_volume(path).voxels.astype(np.float32)
                voxels, inside, matrix = change(voxels, truth.voxels, truth.to_physical)
                files.append(save(Path(folder) / path.name, voxels, matrix))
                changed.append(inside)
            measure(name, model, files, changed)


if __name__ == "__main__":
    main()
