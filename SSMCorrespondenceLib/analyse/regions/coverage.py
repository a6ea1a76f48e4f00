"""Where on the mean a model's region and its anchors lie, for the user to check."""

from __future__ import annotations

import numpy as np

from ...geometry.form import Form
from ...model import ShapeModel
from ...shapes import Array


def region_coverage(model: ShapeModel) -> dict[str, tuple[Form, Array]]:
    """Under "region" and "aligned_on", if the model has them: a mean, and a value for its points.

    The value is 0 outside and 1 inside. The region is shown on the whole shapes' mean.
    """
    found = {}
    if (region := model.region) and model.members:
        whole = Form(model.whole.mean, region.whole_cells)
        covered = np.isin(np.arange(len(whole.points)), region.corners).astype(float)
        if region.projected:
            # The region's points are not the whole's, so some of those corners lie beyond it.
            part = Form(region.interpolate(whole.points), model.cells)
            gaps = np.where(covered, part.distances(whole.points), np.inf)
            covered *= gaps <= max(whole.spacing / 4, gaps.min())
        found["region"] = whole, covered
    if model.grouping and not model.grouping.anchors.all():
        found["aligned_on"] = Form(model.mean, model.cells), model.grouping.anchors.astype(float)
    return found
