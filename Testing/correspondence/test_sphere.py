import numpy as np
import pytest
from support import solids

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.correspondence.surface import sphere_start
from SSMCorrespondenceLib.correspondence.surface.sphere import (
    conformal_map,
    equalise_areas,
    signed_areas,
    stretch,
)
from SSMCorrespondenceLib.correspondence.surface.tuning import MOST_STRETCH
from SSMCorrespondenceLib.geometry.measures import lengths, triangle_areas
from SSMCorrespondenceLib.geometry.remesh import coarsen, subdivide
from SSMCorrespondenceLib.geometry.similarity import Similarity


def even(surface, edge):
    return coarsen(*subdivide(surface.vertices, surface.triangles, 1.5 * edge), 0.7 * edge)


def sphere_map(vertices, triangles):
    return equalise_areas(conformal_map(vertices, triangles), vertices, triangles)


def area_errors(sphere, vertices, triangles):
    areas = triangle_areas(vertices, triangles)
    return np.log(signed_areas(sphere, triangles) / areas * areas.sum() / (4 * np.pi))


def test_a_ball_maps_to_itself():
    ball = solids.ellipsoid((1, 1, 1))
    sphere = sphere_map(ball.vertices * 7 + 3, ball.triangles)
    assert lengths(Similarity.between(sphere, ball.vertices)(sphere) - ball.vertices).mean() < 0.03
    assert stretch(sphere, ball.vertices, ball.triangles) == pytest.approx(1, abs=0.06)


@pytest.mark.parametrize("surface", [solids.bean(), solids.ellipsoid((60, 5, 4)), solids.box()])
def test_areas_are_equalised_and_nothing_flips(surface):
    vertices, triangles = even(surface, 1.5)
    sphere = sphere_map(vertices, triangles)
    np.testing.assert_allclose(lengths(sphere), 1)
    assert signed_areas(sphere, triangles).min() > 0
    assert signed_areas(sphere, triangles).sum() == pytest.approx(4 * np.pi, rel=0.1)
    before = area_errors(conformal_map(vertices, triangles), vertices, triangles).std()
    assert area_errors(sphere, vertices, triangles).std() < min(0.45, before / 4)


def test_a_rod_is_stretched_too_much():
    mesh = even(solids.ellipsoid((80, 4, 4)), 1.5)
    assert stretch(sphere_map(*mesh), *mesh) > MOST_STRETCH


def test_a_coarse_mesh_that_cannot_be_mapped_does_not_decide_the_domain(monkeypatch):
    real = sphere_start.conformal_map
    monkeypatch.setattr(
        sphere_start, "conformal_map", lambda *mesh: real(*mesh) if len(mesh[0]) > 700 else None
    )
    assert ssm.build(solids.cohort(solids.beans(3)), jobs=1).record["domain"] == "sphere"
