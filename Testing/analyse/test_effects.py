import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests
from support.models import blobs, outline_model, posed
from support.studies import Simulation, bump, study_model, with_columns

from SSMCorrespondenceLib.analyse.statistics.effects import analyse_effect
from SSMCorrespondenceLib.analyse.statistics.permutation import f_ratios
from SSMCorrespondenceLib.errors import InputError
from SSMCorrespondenceLib.progress import silent


@pytest.fixture(scope="module")
def simulation():
    return Simulation()


def outward(model, effect):
    return ((model.aligned - effect.mean) * effect.normals).sum(2)


@pytest.mark.parametrize("design", Simulation.designs)
def test_p_values_are_uniform_without_an_effect(simulation, design):
    p_values = simulation.p_values(design, repeats=80, permutations=59)
    # A calibrated test exceeds 10 in 80 once in 500 tries.
    assert ((p_values <= 0.05).sum(0) <= 10).all()
    assert 0.4 < p_values[:, 1].mean() < 0.62


@pytest.mark.parametrize(
    ("design", "mistake"),
    [("confounded", {"adjust": []}), ("between_pairs", {"independent": True})],
)
def test_the_simulation_catches_a_wrong_analysis(simulation, design, mistake):
    assert (simulation.p_values(design, 80, 59, **mistake)[:, 0] <= 0.05).sum() > 10


def test_a_bump_is_found_where_it_was_planted():
    shapes, cells = blobs(60, 300, noise=0.15)
    shapes = shapes.mean(0) + (shapes - shapes.mean(0)) / 2
    step, height = bump(shapes.mean(0), cells, centre=150)
    group = np.arange(60) % 2
    shapes = posed(shapes + 1.5 * group[:, None, None] * step)
    effect = analyse_effect(study_model(shapes, cells, x=group), "x", permutations=499)
    assert effect.p_global < 0.01
    assert (effect.p_fwe[height > 0.6] <= 0.05).all()
    assert (effect.p_fwe[height < 1e-6] > 0.05).all()
    assert effect.effect_mm[0, 150] == pytest.approx(1.5, abs=0.2)
    means = effect.group_means
    assert means["1"] - means["0"] == pytest.approx(effect.slopes[0])


def test_agrees_with_scipy_on_two_groups():
    group = np.arange(14) < 6
    shapes, cells = blobs(14, 30, seed=3)
    model = study_model(shapes, cells, x=group)
    effect = analyse_effect(model, "x", permutations=20_000, size="remove")
    values = outward(model, effect)
    effect_size = values[group].mean(0) - values[~group].mean(0)
    assert effect.effect_mm[0] == pytest.approx(effect_size)

    def welch(first, second, axis):
        own = stats.ttest_ind(first, second, axis=axis, equal_var=False).statistic
        return own**2

    samples = values[group], values[~group]
    exact = stats.permutation_test(samples, welch, n_resamples=np.inf, alternative="greater")
    assert effect.p_uncorrected == pytest.approx(exact.pvalue, abs=0.015)
    peaks = exact.null_distribution.max(1)[:, None]
    assert effect.p_fwe == pytest.approx((peaks >= exact.statistic - 1e-9).mean(0), abs=0.015)
    assert effect.p_fdr == pytest.approx(multipletests(effect.p_uncorrected, method="fdr_bh")[1])


def test_agrees_with_statsmodels_when_adjusted():
    random = np.random.default_rng(0)
    dose, age, site = random.random(60), random.normal(60, 9, 60), np.arange(60) % 3
    model = study_model(*blobs(60, 20), dose=dose, age=age, site=site)
    effect = analyse_effect(model, "dose", adjust=["age", "site"], permutations=19, size="remove")
    others = np.column_stack([np.ones(60), age, site == 1, site == 2])
    columns, values = np.column_stack([dose, others]), outward(model, effect)
    fits = [sm.OLS(each, columns).fit(cov_type="HC2") for each in values.T]
    ((ratios,),) = next(f_ratios(effect.design, [values[..., None]], 19, 0, silent))
    assert ratios == pytest.approx([fit.tvalues[0] ** 2 for fit in fits])
    assert effect.effect_mm[0] == pytest.approx([fit.params[0] * dose.std(ddof=1) for fit in fits])
    flat = model.aligned.reshape(60, -1)
    full, reduced = (sum(sm.OLS(y, x).fit().ssr for y in flat.T) for x in (columns, others))
    assert effect.f == pytest.approx((reduced - full) / (full / 55))
    assert effect.shape_at(dose.mean() + 1) == pytest.approx(effect.mean + effect.slopes[0])


def test_pairs_give_the_paired_t_test_and_its_power(simulation):
    simulation.random = np.random.default_rng(0)
    after, patient = np.arange(24) % 2, np.arange(24) // 2
    step, _ = bump(simulation.mean, simulation.cells, centre=5)
    shapes = simulation.mean + 3 * simulation.draw(12)[patient] + simulation.draw(24) / 10
    shapes += 0.15 * after[:, None, None] * step
    model = study_model(shapes, simulation.cells, after=after, patient=patient)
    effect = analyse_effect(model, "after", permutations=499)
    values = outward(model, effect)
    paired = stats.ttest_rel(values[1::2], values[::2]).statistic
    assert effect.null_peak[0] == pytest.approx((paired**2).max())
    assert effect.design.stratum == "within"
    assert effect.p_global < 0.02
    assert analyse_effect(model, "after", permutations=499, independent=True).p_global > 0.5


def test_copies_of_subjects_add_no_evidence():
    shapes, cells = blobs(12, 30)
    patient = np.repeat(np.arange(12), [1, 2, 5] * 4)
    once = analyse_effect(study_model(shapes, cells, x=np.arange(12) % 2), "x")
    copied = analyse_effect(study_model(shapes[patient], cells, x=patient % 2, pid=patient), "x")
    assert copied.design.degrees == once.design.degrees
    assert copied.p_procrustes == pytest.approx(once.p_procrustes, abs=0.02)


def test_size_is_tested_apart_from_shape():
    shapes, cells = blobs(20, 30)
    large = np.arange(20) % 2
    model = study_model(shapes * (1 + 0.3 * large[:, None, None]), cells, x=large)
    effect = analyse_effect(model, "x", permutations=199)
    assert effect.p_size < 0.011 and effect.p_global > 0.05
    assert analyse_effect(study_model(model.aligned, cells, x=large), "x").p_size == 1


def test_only_surfaces_and_plane_curves_are_tested_along_normals():
    models = [outline_model(), outline_model(rise=5.0), study_model(blobs(10, 20)[0])]
    effects = [analyse_effect(with_columns(each, x=np.arange(10) % 2), "x") for each in models]
    assert [effect.normals is None for effect in effects] == [False, True, True]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"adjust": ["twin"]}, 'told apart from that of "twin"'),
        ({"compare": "within"}, "no repeated measures"),
        ({"block": "pair", "compare": "between"}, "told apart"),
        ({"adjust": ["name"]}, "too few"),
        ({"permutations": 0}, "out of range"),
        ({"seed": -1}, "out of range"),
    ],
)
def test_impossible_designs_are_explained(choices, words):
    order = np.arange(12)
    names = [f"n{each}" for each in order]
    model = study_model(
        *blobs(12, 20), x=order % 2, twin=1 - order % 2, pair=order // 2, name=names
    )
    with pytest.raises(InputError, match=words):
        analyse_effect(model, "x", **choices)
