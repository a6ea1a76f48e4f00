import numpy as np
import pytest

from SSMCorrespondenceLib.io.cohorts.reader import read_cohort
from SSMCorrespondenceLib.io.cohorts.structures import read_structures
from SSMCorrespondenceLib.samples.studies import write_sample_study


@pytest.mark.parametrize(
    ("study", "labels"), [("visits", ["head", "body"]), ("hips", ["femur", "socket"])]
)
def test_a_persons_two_shapes_differ_and_have_named_labels(tmp_path, study, labels):
    cohort = read_cohort(write_sample_study(tmp_path, study, 2), landmarks=tmp_path / "landmarks")
    first, second = (read_structures(each, labels, separate=True) for each in cohort)
    assert len(first) == 2 and not np.array_equal(first[0].voxels, second[0].voxels)
    assert len({each.covariates["patient"] for each in cohort}) == 1
    assert all(each.image.is_file() and len(each.landmarks) >= 3 for each in cohort)
