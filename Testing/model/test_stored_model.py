"""A file of format version 1, kept as it was written. Never write it again."""

from pathlib import Path

import numpy as np

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort

STORED = Path(__file__).with_name("version_1.ssm")
"""The first five subjects of the demo cohort, at 128 points."""


def test_it_opens_whole():
    model = ssm.load_model(STORED)
    assert model.names == tuple(f"subject_0{number}" for number in range(1, 6))
    assert model.modes.shape == (4, 128, 3)
    assert model.cells.triangles.shape == (252, 3)
    np.testing.assert_allclose(model.variances, [13.03846, 2.823015, 0.794942, 0.521318], 1e-5)
    np.testing.assert_allclose(model.mean[0], [21.866049, 18.946908, -8.181183], 1e-6)
    np.testing.assert_allclose(model.instance(model.scores), model.aligned, atol=1e-6)
    assert model.members[1].covariates["group"] == "patient"
    assert list(model.members[0].files) == ["subject_01.nii.gz"]
    assert ssm.Options(**model.record["options"]).points == 128


def test_it_fits_its_own_subjects_and_a_new_one(tmp_path):
    model = ssm.load_model(STORED)
    paths = write_demo_cohort(tmp_path, 6)
    known, new = ssm.fit(model, ssm.read_cohort([paths[0], paths[5]]), ssm.Workers(1))
    assert np.linalg.norm(known.points - model.members[0].points, axis=1).mean() < 0.5
    assert new.measures["distance_mm"] < 0.4
    assert np.linalg.norm(model.pose(new.points)(new.points) - model.mean, axis=1).mean() < 1.5
