"""Generated scans whose true labels are known."""

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from SSMCorrespondenceLib.io.volumes import Volume, read_volume
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort


def save(path, voxels, to_physical=None):
    """Write (I, J) or (I, J, K) voxels."""
    matrix, used = np.eye(4) if to_physical is None else to_physical, slice(voxels.ndim)
    image, spacing = sitk.GetImageFromArray(voxels.T), np.linalg.norm(matrix[used, used], axis=0)
    image.SetSpacing(spacing.tolist())
    image.SetDirection((matrix[used, used] / spacing).ravel().tolist())
    image.SetOrigin(matrix[used, 3].tolist())
    path.parent.mkdir(parents=True, exist_ok=True)
    sitk.WriteImage(image, path)
    return path


def scan_of(inside, seed=0):
    """A bright structure among blotches, with noise, in an intensity range of its own."""
    random = np.random.default_rng(seed)
    blotches = ndimage.gaussian_filter(random.standard_normal(inside.shape), 3)
    values = ndimage.gaussian_filter(inside.astype(float), 0.6) + 0.15 * blotches / blotches.std()
    values += random.normal(0, 0.1, inside.shape)
    return ((values + random.uniform(1, 5)) * 10 ** random.uniform(-2, 5)).astype(np.float32)


def resample_mesh(label, size, to_physical):
    """A label volume as a mask on another grid."""
    matrix = np.linalg.inv(label.to_physical) @ to_physical
    inside = (label.voxels > 0).astype(np.float32)
    return ndimage.affine_transform(inside, matrix, output_shape=size, order=1) > 0.5


def grid_around(label, size, axes=None, shift=0):
    """The matrix of a grid whose middle is `shift` mm from the label's."""
    matrix = np.eye(4)
    matrix[:3, :3] = np.eye(3) if axes is None else axes
    middle = centre_of(label) + shift
    matrix[:3, 3] = middle - matrix[:3, :3] @ (np.array(size) - 1) / 2
    return matrix


def centre_of(label):
    return (label.to_physical @ [*np.argwhere(label.voxels).mean(0), 1])[:3]


def write_solids(folder, count):
    """labels/ and images/ of hippocampus-like subjects. Returns their label volumes."""
    labels = []
    for seed, path in enumerate(write_demo_cohort(folder / "labels", count)):
        labels.append(label := read_volume(path))
        size = np.add(label.voxels.shape, 10)
        matrix = label.to_physical.copy()
        matrix[:3, 3] -= 5
        save(
            folder / "images" / path.name, scan_of(resample_mesh(label, size, matrix), seed), matrix
        )
    return labels


def flat_shape(seed, size=(110, 90)):
    """A lopsided blob near the middle of a picture."""
    random = np.random.default_rng(seed)
    x, y = (np.indices(size).T - np.divide(size, 2) - random.normal(0, 3, 2)).T
    angles = np.arctan2(y / 18, x / 30)
    waves = random.normal([0, 0.15, 0.08], 0.04) * np.cos(angles[..., None] * [2, 3, 4] + [0, 0, 1])
    return np.hypot(x / 30, y / 18) < 1 + waves.sum(-1)


def write_flats(folder, count, coronal=False):
    for seed in range(count):
        inside = flat_shape(seed)[:, None] if coronal else flat_shape(seed)
        save(folder / "labels" / f"flat_{seed}.nii.gz", inside.astype(np.uint8))
        save(folder / "images" / f"flat_{seed}.nii.gz", scan_of(inside, seed))


def dice(first, second):
    first, second = (
        np.squeeze(each.voxels if isinstance(each, Volume) else each) > 0
        for each in (first, second)
    )
    return 2 * (first & second).sum() / (first.sum() + second.sum())
