import numpy as np
import pytest

from SSMCorrespondenceLib.model import load_model
from SSMCorrespondenceLib.model.anonymising import anonymise
from SSMCorrespondenceLib.pipeline.import_ import import_points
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


def test_a_model_knows_when_its_files_are_not_in_millimetres(tmp_path):
    record = "LM=3\n0 0\n{} 0\n0 3\nID={}\n{}"
    for scale, unit in (("", "px"), ("SCALE=0.5\n", "units")):
        (tmp_path / "a.tps").write_text("".join(record.format(n, n, scale) for n in (4, 5, 7)))
        anonymise(import_points(tmp_path / "a.tps")).save(tmp_path / "a.ssm", overwrite=True)
        model = load_model(tmp_path / "a.ssm")
        assert model.unit == model.posterior([0], [[0, 0, 0]], 1).unit == unit
