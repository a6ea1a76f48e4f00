"""Scans whose structure is absent or replaced, which `segment` should flag."""

import numpy as np
from scipy import ndimage

REPLACEMENTS = ("dark", "bright", "noise", "flat", "absent")


def replace_structure(voxels, inside, kind, seed=0):
    """A float32 copy of a 2D or 3D scan, with something else wherever the mask `inside` holds.

    dark, bright: the scan's 1st or 99th percentile, with half the structure's own deviation as
        noise, like a resection cavity on T1 or T2.
    noise: values drawn at random from the whole scan.
    flat: the scan's median, as when a region is masked out.
    absent: the surrounding tissue, reflected inwards.

    A structure that is itself the darkest or brightest thing in its scan is not replaced by more
    of the same, so that kind is no fault there.
    """
    random = np.random.default_rng(seed)
    scan, inside = np.array(voxels, np.float32), np.asarray(inside) > 0
    if kind in ("dark", "bright"):
        level = np.percentile(scan, 1 if kind == "dark" else 99)
        scan[inside] = random.normal(level, scan[inside].std() / 2, inside.sum())
    elif kind == "noise":
        scan[inside] = random.choice(scan.ravel(), inside.sum())
    elif kind == "flat":
        scan[inside] = np.median(scan)
    elif kind == "absent":
        nearest = ndimage.distance_transform_edt(inside, return_indices=True)[1][:, inside]
        beyond = (2 * nearest.T - np.argwhere(inside)).clip(0, np.subtract(scan.shape, 1)).T
        scan[inside] = np.where(inside[*beyond], scan[*nearest], scan[*beyond])
    else:
        raise ValueError(f"{kind!r} is not one of {REPLACEMENTS}")
    return scan
