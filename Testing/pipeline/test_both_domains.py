"""What curves and surfaces must do alike, and that `check` refuses whatever `build` refuses."""

from collections import Counter

import pytest
from support import solids
from support.outlines import blobs, cohort_of

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence import tuning

OUTLINES, SURFACES = cohort_of(blobs(6)), solids.cohort(solids.beans(4))


@pytest.fixture(scope="module", params=[OUTLINES, SURFACES], ids=["outlines", "surfaces"])
def model_and_new(request):
    return ssm.build(request.param[:-1], workers=ssm.Workers(1)), request.param[-1:]


def test_a_repeated_build_of_outlines_is_served_by_the_cache(monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "MOST_GROUPWISE", 4)
    monkeypatch.setattr(tuning, "CORE_SIZE", 4)
    stages = []
    for run in ("first", "second"):
        stages.append(Counter())
        workers = ssm.Workers(1, lambda stage, *_: stages[-1].update([stage]), tmp_path / "cache")
        ssm.build(OUTLINES, workers=workers).save(tmp_path / f"{run}.ssm")
    assert stages[0]["Optimising"] and stages[0]["Fitting"] == 2
    assert not stages[1]["Optimising"] and stages[1]["Fitting"] == 1
    assert (tmp_path / "first.ssm").read_bytes() == (tmp_path / "second.ssm").read_bytes()


def test_a_rejected_outline_is_named_again_when_its_batch_is_repeated(monkeypatch, tmp_path):
    monkeypatch.setattr(tuning, "MOST_GROUPWISE", 2)
    monkeypatch.setattr(tuning, "CORE_SIZE", 2)
    cohort = cohort_of([*blobs(8), blobs(1)[0][:100]])
    for _ in range(2):
        model = ssm.build(cohort, workers=ssm.Workers(1, cache=tmp_path), skip_bad=True)
        assert model.record["optimised_together"] == 2
        assert [each["subject"] for each in model.record["skipped"]] == ["s0008"]


def test_fit_leaves_the_guards_out_of_the_cost_when_asked(model_and_new):
    model, new = model_and_new
    guarded, free = (ssm.fit(model, new, ssm.Workers(1), guards=each) for each in (True, False))
    assert free[0].measures["distortion"] > guarded[0].measures["distortion"]


def test_fit_refuses_what_the_model_fixes_and_what_is_no_option(model_and_new):
    model, new = model_and_new
    for changes, cause in (({"points": 64}, "model fixes"), ({"lables": [1]}, "no such option")):
        with pytest.raises(ssm.InputError, match=cause) as caught:
            ssm.fit(model, new, ssm.Workers(1), **changes)
        assert [each.subject for each in caught.value.problems] == list(changes)
    assert ssm.fit(model, new, ssm.Workers(1), method="blend")[0].name == new[0].name


@pytest.mark.parametrize(
    ("cohort", "options"),
    [
        (cohort_of([*blobs(4), blobs(5)[4][::2]]), {"method": "given"}),
        (SURFACES[:2], {"ends": "free"}),
        (OUTLINES, {"domain": "sphere"}),
        (OUTLINES, {"master": "nobody"}),
        (OUTLINES, {"side": "left"}),
        (OUTLINES, {"appearance": 1}),
        (solids.cohort([solids.torus(), solids.torus(22)]), {"domain": "sphere"}),
    ],
)
def test_check_lists_what_stops_a_build(cohort, options):
    with pytest.raises(ssm.InputError) as caught:
        ssm.build(cohort, workers=ssm.Workers(1), **options)
    problems = ssm.check(cohort, workers=ssm.Workers(1), **options).problems
    assert [each.cause for each in problems] == [each.cause for each in caught.value.problems]
    assert not ssm.check(cohort, workers=ssm.Workers(1)).problems
