"""A first correspondence for one subject of any topology, by warping a template onto it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...geometry.closest import locate_closest
from ...options import Options
from ...preprocess.surface.feature_mesh import FeatureMesh, with_parts_apart
from ...shapes import Array
from . import tuning
from .initial import InitialCorrespondence, place_points
from .registration import project_to_surface
from .skin import Skin
from .template import TemplateMesh
from .untangle import relax, untangle


def start_free(feature_mesh: FeatureMesh, skin: Skin, options: Options) -> InitialCorrespondence:
    """Warp the skin onto a posed subject, and let its points step onto the subject's own mesh.

    If that mesh was not repaired, or they fold on it beyond repair, they slide on the skin instead.
    """
    if options.method == "closest":
        return _at_closest(feature_mesh, skin)
    template, target = skin.mesh, (feature_mesh.dense_cloud, feature_mesh.openings)
    points = skin.warp.settle(skin.warp.onto(*target), *target)
    if feature_mesh.manifold and (initial := _on_own_mesh(feature_mesh, template, points)):
        return initial
    wrapped = feature_mesh.remeshed(points, template.triangles, template.parts)
    return InitialCorrespondence(wrapped, skin.locations, wrapped=True)


def _on_own_mesh(
    feature_mesh: FeatureMesh, template: FeatureMesh, points: Array
) -> InitialCorrespondence | None:
    initial = InitialCorrespondence(
        feature_mesh, project_to_surface(template, points, feature_mesh)
    )
    template_mesh = TemplateMesh(template.vertices.astype(np.float32), template.triangles)
    rest = template_mesh.strain.rest_shape(template.values[None].astype(np.float32))
    placement = place_points([initial])
    if len(template_mesh.on_boundary):
        # The cohort cannot step back from its boundary later: together, its steps sum to zero.
        placement = relax(
            placement, template_mesh, rest, template_mesh.on_boundary, *tuning.BOUNDARY_RELAXATION
        )
    if template_mesh.strain.folded(placement.values).mean() > tuning.MOST_FOLDED:
        placement = untangle(placement, template_mesh, rest)
    if template_mesh.strain.folded(placement.values).mean() <= tuning.MOST_FOLDED:
        return replace(initial, locations=placement.own_locations()[0])
    return None


def _at_closest(feature_mesh: FeatureMesh, skin: Skin) -> InitialCorrespondence:
    """The baseline of thesis 4.3: the closest point to each of the undeformed template's."""
    own, theirs = (with_parts_apart(e.vertices, e.parts) for e in (feature_mesh, skin.mesh))
    theirs = skin.locations.interpolate(skin.mesh.triangles, theirs)
    return InitialCorrespondence(feature_mesh, locate_closest(own, feature_mesh.triangles, theirs))
