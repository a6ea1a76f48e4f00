"""Size, several terms, both strata and confounding, against statsmodels and planted values."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm
from support.models import blobs, posed
from support.studies import Simulation, bump, study_model

from SSMCorrespondenceLib import InputError, analyse_effect
from SSMCorrespondenceLib.geometry.measures import enclosed_volume, outward_normals
from SSMCorrespondenceLib.present.pages.test_summary import effect_summary
from SSMCorrespondenceLib.present.pages.test_terms import term_rows

SHAPES, CELLS = blobs(36, 40)
ORDER = np.arange(36)
QUIET = SHAPES.mean(0) + (SHAPES - SHAPES.mean(0)) / 20
NOISE = np.random.default_rng(5).normal(size=(3, 36))


def run(shapes, effect="x", columns=None, **choices):
    model = study_model(shapes, CELLS, **columns)
    return analyse_effect(model, effect, **{"permutations": 99, **choices})


def log_volumes(shapes):
    return np.log([enclosed_volume(each, CELLS.triangles) for each in shapes])


def test_a_loss_of_volume_leads_the_summary_and_stays_in_the_map():
    ill = ORDER % 2
    effect = run(posed(QUIET * 0.9 ** (ill[:, None, None] / 3)), columns={"x": ill})
    volume, (first, second, *_) = effect.amounts["volume"], effect_summary(effect)
    assert volume.intervals[0, 0] < -10 < volume.intervals[0, 1] < -8
    assert first.startswith("Volume is associated") and f"{volume.changes[0]:.1f}%" in first
    assert second.startswith("Shape, with size removed, is not shown")
    inward = (0.9 ** (1 / 3) - 1) * ((effect.mean - effect.mean.mean(0)) * effect.normals).sum(1)
    assert effect.effect_mm[0] == pytest.approx(inward, abs=0.06)
    assert np.abs(effect.maps["size_free"].effects).max() < 0.06
    assert effect.maps["area"].effects == pytest.approx(100 * (0.9 ** (2 / 3) - 1), abs=0.5)


def test_an_erosion_reads_its_depth_only_with_size():
    ill, normals = ORDER % 2, outward_normals(QUIET.mean(0), CELLS)
    effect = run(posed(QUIET - ill[:, None, None] * normals), columns={"x": ill})
    assert effect.effect_mm.mean() == pytest.approx(-1, abs=0.05)
    assert effect.maps["size_free"].effects.mean() > -0.7


def test_arbitrary_scales_are_removed_unless_they_are_called_real():
    shapes, columns = SHAPES * np.geomspace(1, 60, 36)[:, None, None], {"x": ORDER % 2}
    effect = run(shapes, columns=columns)
    assert "removed" in effect.maps["main"].title and list(effect.amounts) == ["size"]
    assert "volume" in run(shapes, columns=columns, size="keep").amounts


def test_the_interval_of_volume_is_hc2_with_bell_and_mccaffreys_degrees():
    data = pd.DataFrame({"x": ORDER < 9, "age": NOISE[0], "y": log_volumes(SHAPES)})
    volume = run(SHAPES, columns={"x": data.x, "age": data.age}, adjust="age").amounts["volume"]
    fit = smf.ols("y ~ x + age", data).fit(cov_type="HC2")
    # Imbens and Kolesár (2016), with the full matrices.
    columns = fit.model.exog
    maker = np.eye(36) - columns @ np.linalg.pinv(columns)
    spread = maker * np.linalg.pinv(columns)[1] / np.sqrt(maker.diagonal())
    roots = np.linalg.eigvalsh(spread.T @ spread)
    ends = stats.t.interval(
        0.95, roots.sum() ** 2 / (roots**2).sum(), fit.params.iloc[1], fit.bse.iloc[1]
    )
    assert volume.intervals[0] == pytest.approx(100 * np.expm1(ends))


@pytest.mark.parametrize("pairs", [5, 18])
def test_the_interval_of_pairs_is_that_of_the_paired_t_test(pairs):
    order, logs = ORDER[: 2 * pairs], log_volumes(SHAPES[: 2 * pairs])
    effect = run(SHAPES[order], columns={"x": order % 2, "patient": order // 2})
    ends = stats.ttest_rel(logs[1::2], logs[::2]).confidence_interval()
    assert effect.amounts["volume"].intervals[0] == pytest.approx(100 * np.expm1(ends))


def test_the_table_of_terms_is_a_type_two_anova_summed_over_coordinates():
    columns = {"sex": ORDER < 14, "age": NOISE[0] + (ORDER < 14), "arm": [*"abc"] * 12}
    effect = run(SHAPES, "sex*age + arm", columns)
    flat = effect.response.model.aligned.reshape(36, -1)
    # Sums of squares add up over any orthonormal axes, and twelve of these hold nearly all.
    left, spreads, _ = np.linalg.svd(flat - flat.mean(0), full_matrices=False)
    tables = [
        anova_lm(smf.ols("y ~ sex*age + arm", pd.DataFrame(columns | {"y": y})).fit(), typ=2)
        for y in (left * spreads).T[:12]
    ]
    expected, degrees = sum(each.sum_sq for each in tables), tables[0].df
    rows = {row[0].removesuffix("s"): row for row in term_rows(effect)}
    assert set(rows) == set(expected.index)
    for name, (_, _, df, squares, *_) in rows.items():
        assert (df, squares) == (degrees[name], pytest.approx(expected[name], rel=0.01))
    ratio = (expected / degrees) / (expected / degrees)["Residual"]
    assert rows["sex"][6] == pytest.approx(ratio["sex"], rel=0.01)


def test_group_by_visit_is_the_test_of_each_patients_change():
    columns = {"group": ORDER < 16, "visit": ORDER % 2, "patient": ORDER // 2}
    step, _ = bump(SHAPES.mean(0), CELLS, centre=20)
    shapes = SHAPES[ORDER // 2] + QUIET - QUIET.mean(0)
    shapes += (columns["group"] * columns["visit"])[:, None, None] * step
    crossed, change = (
        run(shapes, "group*visit", columns),
        run(shapes, "group", columns, change="visit"),
    )
    strata = [(e.study.variable.name, e.design.stratum) for e in crossed.terms]
    assert strata == [("group", "between"), ("visit", "within"), ("group:visit", "within")]
    assert crossed.effect_mm == pytest.approx(change.effect_mm)
    assert crossed.f == pytest.approx(change.f) and change.p_global <= 0.02
    assert change.effect_mm[0, 20] == pytest.approx(1, abs=0.15)
    assert change.group_maps["True"][20] == pytest.approx(1, abs=0.15)
    values = change.response.main.values[..., 0]
    welch = stats.ttest_ind(values[:8], values[8:], equal_var=False).statistic
    assert change.maps["main"].null_peak[0] == pytest.approx((welch**2).max())


def test_a_variable_is_reported_within_and_between_patients():
    patient, years = ORDER // 2, (ORDER % 2) * (1 + NOISE[0] ** 2)
    age = 60 + 10 * NOISE[1][patient] + years
    shapes = SHAPES[patient] * (1 - 0.01 * years[:, None, None]) + QUIET - QUIET.mean(0)
    effect = run(shapes, "age", {"age": age, "patient": patient})
    between, within = effect.terms
    assert (between.design.stratum, within.design.stratum) == ("between", "within")
    data = pd.DataFrame({"y": log_volumes(shapes), "age": age, "patient": patient})
    fits = smf.ols("y ~ age", data.groupby("patient").mean()), smf.ols("y ~ age + C(patient)", data)
    for term, fit in zip(effect.terms, fits, strict=True):
        expected = 100 * np.expm1(fit.fit().params["age"] * term.step_size)
        assert term.amounts["volume"].changes == pytest.approx([expected])
    assert within.step_size < 2 < between.step_size
    summary = " ".join(effect_summary(effect))
    assert "Volume is associated with age within each patient" in summary
    assert "Volume is not shown to be associated with age from patient to patient" in summary


def test_each_pair_has_its_own_test():
    arm = np.array([*"abc"] * 12)
    shapes = SHAPES + np.multiply.outer(
        (arm == "b") + 6 * (arm == "c"), bump(QUIET[0], CELLS, 9, 9)[0]
    )
    test = run(shapes, columns={"x": arm}).maps["main"]
    for step, group in enumerate("bc"):
        alone = run(shapes, columns={"x": arm}, groups=["a", group]).p_fwe
        assert ((test.step_fwe[step] <= 0.05) == (alone <= 0.05)).mean() > 0.97
    assert (test.step_fwe[0] <= 0.05).sum() < (test.p_fwe <= 0.05).sum()


def test_allometry_is_of_shape_without_size():
    sizes = np.exp(NOISE[0] / 5)
    shapes = (QUIET + np.multiply.outer(5 * np.log(sizes), bump(QUIET[0], CELLS, 20)[0])) * sizes[
        :, None, None
    ]
    effect = run(shapes, "log(centroid_size_mm)", {})
    assert effect.p_global <= 0.02 and "size removed" in effect_summary(effect)[0]
    assert effect.effect_mm[0, 20] == pytest.approx(5 * np.log(sizes).std(), rel=0.2)


def test_near_confounding_is_explained_and_never_extrapolated():
    age, sex = 60 + 10 * NOISE[0], ORDER % 2
    with pytest.raises(InputError, match='almost determined by "months", which'):
        run(
            SHAPES,
            "age",
            {"age": age, "sex": sex, "months": (12 * age).round(2)},
            adjust=["sex", "months"],
        )
    with pytest.raises(InputError, match='almost determined by "dose"'):
        run(SHAPES, "sex", {"sex": sex, "dose": sex + NOISE[1] / 50}, adjust="dose")
    effect = run(SHAPES, "age", {"age": age, "other": age + NOISE[1] / 2}, adjust="other")
    assert 'nearly confounded with "other"' in effect.notes[0]
    assert np.abs(effect.effect_mm).max() < 1 and np.ptp(effect.value_range) < 4


@pytest.mark.parametrize(
    ("effect", "choices", "words"),
    [
        ("x*", {}, "lacks the name"),
        ("log(n)", {}, "no logarithm"),
        ("x", {"change": "three", "block": "pair"}, "Choose two"),
        ("n", {"change": "x"}, "known to be paired"),
        ("three", {"change": "x", "block": "pair"}, "differs between the shapes"),
        ("n", {"together": "x", "block": "pair"}, "Only a classifier"),
    ],
)
def test_bad_designs_are_explained(effect, choices, words):
    columns = {"x": ORDER % 2, "n": NOISE[0], "three": [*"abc"] * 12, "pair": ORDER // 2}
    with pytest.raises(InputError, match=words):
        run(SHAPES, effect, columns, **choices)


def test_a_column_may_be_named_like_a_formula():
    assert run(SHAPES, "HER2+", {"HER2+": ORDER % 2}).study.variable.name == "HER2+"


@pytest.mark.parametrize("design", ["interaction", "within_beside_between"])
def test_real_effects_of_other_terms_do_not_leak(design):
    # Testing/benchmarks/calibration.py measures the rates. A leak gives the least p every time.
    assert Simulation().p_values(design, repeats=6, permutations=19)[:, 0].mean() > 0.25
