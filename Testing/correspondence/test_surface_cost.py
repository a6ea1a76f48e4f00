"""Every analytic gradient on surfaces, against finite differences in double precision."""

import numpy as np
import pytest
from support import solids

from SSMCorrespondenceLib.correspondence.objectives import OBJECTIVES
from SSMCorrespondenceLib.correspondence.residuals import (
    Residuals,
    frozen_modes,
    frozen_shape_term,
    shape_term,
)
from SSMCorrespondenceLib.correspondence.surface.adam import adam, tapering
from SSMCorrespondenceLib.correspondence.surface.sliding import SurfacePoints
from SSMCorrespondenceLib.correspondence.surface.sphere import fibonacci_sphere
from SSMCorrespondenceLib.correspondence.surface.template import TemplateMesh
from SSMCorrespondenceLib.correspondence.surface.untangle import untangle
from SSMCorrespondenceLib.correspondence.terms import (
    Alignment,
    frozen_variance_term,
    reliability,
    variance_term,
)
from SSMCorrespondenceLib.geometry.remesh import resample_mesh
from SSMCorrespondenceLib.preprocess.surface.feature_mesh import FeatureMesh
from SSMCorrespondenceLib.shapes.channels import SURFACE

RNG = np.random.default_rng(0)
DIRECTIONS = fibonacci_sphere(800)[0]


def cohort(dtype=float, on_sphere=False):
    upper = DIRECTIONS[:, 2] > -0.5
    meshes = [FeatureMesh.of(solids.opened(each, upper), [0]) for each in solids.beans(5)]
    meshes = [each.extended(np.sin(3 * each.vertices[:, :2] + n)) for n, each in enumerate(meshes)]
    for mesh in meshes:
        mesh.values[:, SURFACE.coverage] = mesh.vertices[:, 0] ** 2
    first = meshes[0]
    locations, cells = resample_mesh(first.vertices, first.triangles, first.normals, 150)
    inside = type(locations)(locations.triangle, 0.1 + 0.7 * locations.weights)
    grounds = [
        (DIRECTIONS[upper] if on_sphere else each.vertices, each.triangles) for each in meshes
    ]
    return SurfacePoints.on(grounds, [each.values for each in meshes], [inside] * 5, dtype), cells


def terms(aligned, cells):
    mean = aligned.mean(0)
    template_mesh = TemplateMesh(mean[:, :3], cells)
    rest = template_mesh.strain.rest_shape(aligned)
    residuals, with_scans = (Residuals.of(mean, template_mesh, weight) for weight in (0, 2.0))
    modes = frozen_modes(OBJECTIVES["blend"], residuals(aligned)[1:])
    return {
        **{name: [shape_term(each, residuals)] for name, each in OBJECTIVES.items()},
        "appearance": [shape_term(OBJECTIVES["mdl"], with_scans)],
        "guards": template_mesh.guards(rest, 0.1, 3.0),
        "guards, far from rest": template_mesh.guards(rest * [1, 1, 1, 4], 0.3),
        "anatomy": [template_mesh.anatomy_term(aligned, 1.0)],
        "landmarks": [template_mesh.landmark_term(mean[:3, :3], aligned[:, 3:6, :3])],
        "drift": [template_mesh.on(1.1 * mean).node_term(1.0)],
        "curvature": [variance_term(SURFACE.curvature, 1.0)],
        "frozen": [
            frozen_shape_term(residuals, mean[:, :3], *modes),
            frozen_variance_term(mean, mean**2),
        ],
    }


NAMES = list(terms(cohort()[0].values, cohort()[1]))


@pytest.mark.parametrize("on_sphere", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_gradients_equal_finite_differences(name, on_sphere):
    placement, cells = cohort(on_sphere=on_sphere)
    alignment = Alignment(placement.values)
    cost = alignment.cost(terms(alignment(placement.values), cells)[name])
    gradient = placement.pull_back(cost(placement.values)[1])
    step = 1e-6 * np.random.default_rng(1).normal(size=gradient.shape)
    ahead, behind = (cost(placement.moved(sign * step).values)[0] for sign in (1, -1))
    assert ahead != behind
    assert np.vdot(gradient, step) == pytest.approx((ahead - behind) / 2, rel=1e-3)


def test_a_landmark_pulls_every_corner_of_its_triangle_wherever_in_it_it_lies():
    placement, cells = cohort()
    mean = placement.values[:1]
    template_mesh = TemplateMesh(mean[0, :, :3], cells)
    anchor = np.array([[0.7, 0.29, 0.01]]) @ template_mesh.mean[cells[40]]
    gradient = np.zeros_like(mean)
    template_mesh.landmark_term(anchor, anchor[None] + [0.1, 0, 0])(mean, gradient)
    pulls = -gradient[0, cells[40], 0]
    assert pulls.min() > 0.3 * pulls.max() > 0


def test_a_fold_is_found_and_worked_out_locally():
    whole, cells = cohort(np.float32)
    mesh = FeatureMesh.of(solids.opened(solids.beans(1)[0], DIRECTIONS[:, 2] > -0.5), [0])
    placement = SurfacePoints.on(
        [(mesh.vertices, mesh.triangles)], [mesh.values], whole.own_locations()[:1]
    )
    template_mesh = TemplateMesh(placement.values[0, :, :3], cells)
    rest = template_mesh.strain.rest_shape(placement.values)
    step = np.zeros((1, 150, 3), np.float32)
    pushed = template_mesh.mean[:, 2].argmax()
    step[0, pushed] = [2 * template_mesh.spacing, 0, 0]
    folded = placement.moved(step)
    assert template_mesh.strain.folded(folded.values).any()
    mended = untangle(folded, template_mesh, rest)
    assert not template_mesh.strain.folded(mended.values).any()
    assert (np.abs(mended.values - placement.values)[0, :, :3].max(1) < 1e-5).mean() > 0.5


def test_a_few_stiff_points_do_not_hold_the_descent_back():
    placement, _ = cohort()
    steps = np.random.default_rng(1).normal(0, 0.05, (*placement.values.shape[:2], 3))
    goals = placement.moved(steps).values[..., :3]
    stiffness = np.where(np.arange(goals.shape[1]) % 20, 1.0, 1e6)[:, None]

    def cost(values):
        gaps, slopes = values[..., :3] - goals, np.zeros_like(values)
        slopes[..., :3] = 2 * stiffness * gaps
        return float((stiffness * gaps**2).sum()), slopes

    found = adam(placement, cost, np.asarray, np.asarray, tapering(40, 0.03, 0.001))
    before, after = (np.linalg.norm(e.values[..., :3] - goals, axis=2) for e in (placement, found))
    assert after.mean() < 0.1 * before.mean()


def test_noise_lowers_the_trust_in_normals():
    values = cohort()[0].values
    noisy = values.copy()
    noisy[..., 6:9] += RNG.normal(0, 0.1, noisy[..., 6:9].shape)
    assert reliability(noisy) < 0.3 < 0.7 < reliability(values)
