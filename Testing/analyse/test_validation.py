"""`validate` with a master subject, which one of the folds must hold out."""

import numpy as np
import pytest
from support.models import outline_model

from SSMCorrespondenceLib import Contour, InputError, Options, Subject, Workers, validate
from SSMCorrespondenceLib.analyse.quality.validation_folds import find_identical_inputs, plan_folds
from SSMCorrespondenceLib.preprocess.reading import open_subjects

COHORT = [
    Subject(each.name, structures=(Contour(each.points, True),))
    for each in outline_model(6).members
]


def test_every_subject_is_validated_with_a_master():
    result = validate(COHORT, workers=Workers(1), folds=2, master="s02", points=32)
    assert result.names == tuple(each.name for each in COHORT)
    assert result.built_from == (3, 3) and np.isfinite(result.distances).all()


@pytest.mark.parametrize("master", ["s02", "copy"])
def test_only_the_fold_that_holds_out_the_master_goes_without(master):
    cohort = [*COHORT, Subject("copy", structures=COHORT[2].structures)]
    opened, _ = open_subjects(cohort, options := Options(master=master), Workers(1))
    folds = plan_folds(opened, find_identical_inputs(opened), 3, None, options)
    assert sorted(fold.options.master for fold in folds) == ["", "s02", "s02"]
    for fold in folds:
        assert ("s02" in {each.subject.name for each in fold.training}) == bool(fold.options.master)


def test_an_unknown_master_is_refused():
    with pytest.raises(InputError, match="nobody"):
        validate(COHORT, workers=Workers(1), folds=2, master="nobody")
