"""Values worked by hand from the equations of Su's thesis."""

from math import e, log, log1p

import numpy as np
import pytest

from SSMCorrespondenceLib.correspondence.objectives import (
    OBJECTIVES,
    description_length,
    entropy,
    log_determinant,
    total_variance,
)

CUT = 0.007**2
# Four subjects' scores on a mode, in standard deviations: each sums to 0, and its squares to 3.
ALL_ALIKE = np.array([1, 1, -1, -1]) * (3 / 4) ** 0.5
FIRST_PAIR = np.array([1, -1, 0, 0]) * (3 / 2) ** 0.5
SECOND_PAIR = np.array([0, 0, 1, -1]) * (3 / 2) ** 0.5
# By 5.9, equal |b| give equal densities, so 5.8 gives H = log 4. For a pair, the densities are in
# the ratios exp(-3/4) : exp(-3/4) : 1 : 1, so p = 0.1604107, 0.1604107, 0.3395893, 0.3395893, and
# H = 2 (0.1604107 × 1.830018 + 0.3395893 × 1.080018).
H_ALIKE, H_PAIR = 1.386294, 1.320634


def gram(variances, scores=(ALL_ALIKE, FIRST_PAIR, SECOND_PAIR)):
    shapes = np.transpose(scores) * np.sqrt(variances)
    return shapes @ shapes.T / 3


def test_description_length_is_equation_4_13():
    # Above the cut-off 1 + log(λ / cut), at it 1, and below it λ / cut: 3 + 1 + 0.25.
    cohort = gram([e**2 * CUT, CUT, CUT / 4])
    assert description_length(cohort)[0] == pytest.approx(4.25)
    assert OBJECTIVES["mdl"](cohort)[0] == pytest.approx(4.25 / 3)


def test_entropy_is_equation_5_10():
    # 0.04 × 1.386294 + (0.02 + 0.01) × 1.320634
    cohort = gram([0.04, 0.02, 0.01])
    assert entropy(cohort)[0] == pytest.approx(0.0950708, rel=1e-6)
    assert OBJECTIVES["mem"](cohort)[0] == pytest.approx(log1p(0.0950708 / 1e-5), rel=1e-6)


def test_entropy_tells_apart_cohorts_that_have_the_same_variances():
    first, second = gram([0.04, 0.02, 0.01]), gram([0.01, 0.02, 0.04])
    assert entropy(first)[0] - entropy(second)[0] == pytest.approx(0.03 * (H_ALIKE - H_PAIR), 1e-4)
    for objective in (total_variance, log_determinant, description_length):
        assert objective(first)[0] == pytest.approx(objective(second)[0])


def test_trace_and_determinant_are_equations_4_7_and_4_10():
    cohort = gram([7 * CUT, 3 * CUT, CUT])
    assert total_variance(cohort)[0] == pytest.approx(11 * CUT)
    # Less the constant log ε of each mode: log 8 + log 4 + log 2.
    assert log_determinant(cohort)[0] == pytest.approx(log(64))
    assert OBJECTIVES["trace"](cohort)[0] == pytest.approx(log1p(11 * CUT / 1e-5))
    assert OBJECTIVES["determinant"](cohort)[0] == pytest.approx(log(64) / 3)
