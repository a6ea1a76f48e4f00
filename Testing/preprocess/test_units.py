import numpy as np
import pytest

from SSMCorrespondenceLib.preprocess.units import unit_factors


@pytest.mark.parametrize(
    "units",
    [
        [1] * 4 + [1000] * 3 + [0.001] * 3,
        [0.1] * 3 + [1] * 3 + [1000] * 3,
        [1000] * 5 + [1] * 5,
        [1] * 4 + [1 / 25.4] * 3 + [1000] * 2,
    ],
)
def test_several_units_are_found_without_a_majority(units):
    for seed in range(20):
        sizes = np.random.default_rng(seed).lognormal(np.log(15), 0.1, len(units)) * units
        assert unit_factors(sizes) == pytest.approx(units, rel=0.5)


@pytest.mark.parametrize("decades", [1, 2.3, 4])
def test_arbitrary_scales_are_no_units(decades):
    sizes = 10 ** np.random.default_rng(0).uniform(0, decades, (200, 40))
    assert all((unit_factors(each) == 1).all() for each in sizes)
