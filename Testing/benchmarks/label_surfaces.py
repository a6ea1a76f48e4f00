"""How well the surfaces of real labels keep their volumes, their topology and their neighbours.

python Testing/benchmarks/label_surfaces.py [--step N] [NAME ...]
"""

import argparse
import time
from itertools import permutations

import numpy as np
from judging import DATA
from scipy.spatial import KDTree

from SSMCorrespondenceLib.geometry.closest import closest_points
from SSMCorrespondenceLib.geometry.connectivity import genus
from SSMCorrespondenceLib.geometry.measures import lengths
from SSMCorrespondenceLib.io.volumes.labels import read_masks
from SSMCorrespondenceLib.preprocess.surface import tuning
from SSMCorrespondenceLib.preprocess.surface.labels import mask_surfaces
from SSMCorrespondenceLib.preprocess.surface.survey import volume_of
from SSMCorrespondenceLib.preprocess.surface.topology import split_pieces

COHORTS = {
    "hippocampus": ("hippocampus", (), False),
    "kidney": ("kidney", (), False),
    "heart": ("heart", (), True),
    "wall": ("heart", (2,), False),
    "prostate": ("prostate", (), True),
}


def parting(surface, other):
    """mm from the other surface of the middles of triangles whose corners all lie on it."""
    shared = KDTree(other.vertices).query(surface.vertices, distance_upper_bound=1e-3)[0] < 1e-3
    middles = surface.vertices[surface.triangles[shared[surface.triangles].all(1)]].mean(1)[::50]
    return lengths(closest_points(other.vertices, other.triangles, middles) - middles)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(COHORTS))
    parser.add_argument("--step", type=int, default=1, help="use every Nth subject")
    arguments = parser.parse_args()
    for name in arguments.names:
        folder, labels, separate = COHORTS[name]
        errors, handles, gaps, seconds = [], [], [], 0
        for number, path in enumerate(sorted(DATA.glob(f"{folder}/labels/*"))[:: arguments.step]):
            masks = read_masks(path, labels, separate)
            start = time.process_time()
            surfaces = mask_surfaces(masks, tuning.BOUNDARY_FACES)
            seconds += time.process_time() - start
            voxels = [each.voxels.sum() * each.spacing.prod() for each in masks]
            errors.append(np.abs(np.divide(list(map(volume_of, surfaces)), voxels) - 1))
            handles.append([genus(split_pieces(each).outer[0].triangles) for each in surfaces])
            if number < 2:
                gaps += [
                    parting(*pair) / masks[0].spacing.min() for pair in permutations(surfaces, 2)
                ]
        print(
            f"{name}: {len(errors)} subjects, {seconds / len(errors):.3f} CPU s each, worst volume "
            f"error {np.max(errors):.1%}, with a handle {np.count_nonzero(handles, 0).tolist()}"
        )
        if gaps:
            middle, high, worst = np.quantile(np.concatenate(gaps), [0.5, 0.99, 1])
            print(f"  shared faces part by {middle:.3f} pixels, 99% {high:.3f}, worst {worst:.3f}")


if __name__ == "__main__":
    main()
