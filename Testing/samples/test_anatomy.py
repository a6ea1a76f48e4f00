import csv

import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage, stats

from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    return write_demo_cohort(tmp_path_factory.mktemp("cohort"))


def labels(path):
    return sitk.GetArrayFromImage(sitk.ReadImage(path))


def test_each_subject_is_one_whole_piece_of_a_hippocampus_size(paths):
    for voxels in map(labels, paths):
        assert ndimage.label(voxels > 0)[1] == 1
        assert 1500 < np.count_nonzero(voxels) < 5000
        assert np.count_nonzero(voxels[1:-1, 1:-1, 1:-1]) == np.count_nonzero(voxels)


def test_group_and_age_affect_the_shape(paths):
    rows = list(csv.DictReader((paths[0].parent / "subjects.csv").read_text().splitlines()))
    assert [row["file"] for row in rows] == [path.name for path in paths]
    _, heads, bodies = np.array([np.bincount(labels(path).ravel()) for path in paths]).T
    patients = np.array([row["group"] == "patient" for row in rows])
    assert stats.ttest_ind(heads[patients], heads[~patients], alternative="less").pvalue < 0.01
    assert stats.pearsonr(bodies, [int(row["age"]) for row in rows]).statistic < -0.6


def test_the_seed_decides_the_cohort(paths, tmp_path):
    same, other = (write_demo_cohort(tmp_path / str(seed), 1, seed)[0] for seed in (0, 1))
    assert same.read_bytes() == paths[0].read_bytes() != other.read_bytes()
