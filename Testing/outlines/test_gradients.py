import numpy as np
import pytest
from support.outlines import blobs

from SSMCorrespondenceLib.correspondence.cost import Atlas, FittingCost, GroupwiseCost
from SSMCorrespondenceLib.correspondence.curve.hierarchy import MOST_TRIM, Hierarchy
from SSMCorrespondenceLib.correspondence.curve.nodes import Nodes, Parameterisation
from SSMCorrespondenceLib.correspondence.curve.template import CurveTemplate
from SSMCorrespondenceLib.correspondence.objectives import CUT_OFF, OBJECTIVES, log_determinant
from SSMCorrespondenceLib.geometry.polyline import Polyline
from SSMCorrespondenceLib.geometry.warping import TimeWarp
from SSMCorrespondenceLib.options import Options
from SSMCorrespondenceLib.preprocess.curve.outline import Outline, tangents

ENDS = ("closed", "fixed", "free")


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("gaps", [16, 37])
def test_any_parameters_keep_nodes_in_order_and_can_be_recovered(ends, gaps):
    line = Hierarchy(gaps, ends)
    parameters = np.random.default_rng(0).normal(0, 3, (50, len(line.depths)))
    places = line.places(parameters)[0]
    assert (np.diff(places) >= 0).all()
    assert (np.ptp(places, axis=1) <= 1 + 1e-12).all()
    assert ends == "closed" or (np.ptp(places, axis=1) > 1 - 2 * MOST_TRIM).all()
    assert np.ptp(np.diff(line.places(0 * parameters)[0])) < 1e-12
    mild = parameters / 20
    assert line.parameters(line.places(mild)[0]) == pytest.approx(mild, abs=1e-9)


@pytest.mark.parametrize("ends", ENDS)
@pytest.mark.parametrize("method", OBJECTIVES)
@pytest.mark.parametrize("frozen", [False, True])
def test_the_whole_cost_has_an_exact_gradient(ends, method, frozen):
    random, closed = np.random.default_rng(1), ends == "closed"
    outlines = [
        Outline.of([Polyline.through(each, closed), Polyline.through(each[:90] / 2, False)], None)
        for each in blobs(5)
    ]
    parameterisation = Parameterisation((24, 16), (ends, "fixed"))
    nodes = Nodes.on(
        outlines, parameterisation, random.normal(0, 0.1, (5, len(parameterisation.depths)))
    )
    landmarks = nodes.values[:, [3, 11], :3] + 0.01
    landmarks[0] = np.nan
    options = Options(method=method, node_cost=2, curvature_cost=0.1)
    whole = GroupwiseCost(CurveTemplate(parameterisation), options, landmarks)
    if frozen:
        whole = FittingCost(whole.template, options, Atlas.of(nodes.values, whole), landmarks)
    cost = whole.at(nodes.values, 0)
    step = random.normal(0, 1e-7, nodes.parameters.shape)
    rise = cost(nodes.moved(step).values)[0] - cost(nodes.moved(-step).values)[0]
    assert np.vdot(nodes.pull_back(cost(nodes.values)[1]), step) == pytest.approx(
        rise / 2, rel=1e-4
    )


@pytest.mark.parametrize("method", ["trace", "determinant", "kernel-mdl"])
def test_objectives_have_exact_gradients(method):
    random = np.random.default_rng(2)
    rows = random.normal(0, 0.01, (7, 12)) * np.logspace(0, -1.5, 12)
    rows -= rows.mean(0)
    gram, step = rows @ rows.T, random.normal(0, 1e-10, (7, 12)) @ rows.T
    step = step - step.mean(0)
    step += step.T.copy()
    rise = OBJECTIVES[method](gram + step)[0] - OBJECTIVES[method](gram - step)[0]
    assert np.vdot(OBJECTIVES[method](gram)[1], step) == pytest.approx(rise / 2, rel=1e-4)


def test_the_determinant_is_that_of_the_regularised_matrix():
    rows = np.random.default_rng(3).normal(0, 0.01, (5, 9))
    expected = np.linalg.slogdet(np.eye(5) + rows @ rows.T / CUT_OFF)[1]
    assert log_determinant(rows @ rows.T)[0] == pytest.approx(expected)


def test_warping_recovers_a_known_reparameterisation():
    line, even = Polyline.through(blobs(1)[0], True), np.arange(128) / 128
    uneven = even + 0.06 * np.sin(2 * np.pi * even)
    own, target = (tangents(line.at(places), True, 1) for places in (even, uneven))
    assert (
        np.abs(TimeWarp(own[None], target, True, 0.002).matches()[0] - 128 * uneven[::2]).mean() < 1
    )
