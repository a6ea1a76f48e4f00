"""Intensities in the correspondence cost, on shapes whose outside gives nothing away."""

import numpy as np
import pytest
from support import solids
from support.scans import save

import SSMCorrespondenceLib as ssm

ANGLES = np.radians([-12, -4, 4, 12])


def spotted(path, angle, flat):
    """A scan with a bright spot on the shape's boundary. Returns the spot's place."""
    spot = np.array([30 + 22 * np.sin(angle), 30 + 14 * np.cos(angle), 0 if flat else 30])
    places = np.moveaxis(np.indices((60, 60, 1 if flat else 60)), 0, -1)
    save(path, (100 * np.exp(-((places - spot) ** 2).sum(-1) / 80)).astype("f4"), np.eye(4))
    return spot


@pytest.mark.parametrize("flat", [True, False], ids=["outlines", "surfaces"])
def test_points_follow_a_bright_spot_only_when_asked(tmp_path, flat, monkeypatch):
    monkeypatch.setattr("SSMCorrespondenceLib.pipeline.build.with_appearance", lambda m, *_: m)
    scans = [tmp_path / f"{number}.nrrd" for number in range(4)]
    locations = [spotted(*each, flat) for each in zip(scans, ANGLES, strict=True)]
    rotation = np.linspace(0, 2 * np.pi, 200, endpoint=False)
    shapes = [
        ssm.Contour(
            np.column_stack(
                [30 + 22 * np.cos(rotation), 30 + short * np.sin(rotation), 0 * rotation]
            ),
            True,
        )
        if flat
        else solids.ellipsoid((22, short, 9), centre=(30, 30, 30))
        for short in (13.8, 14.2, 14.1, 13.9)
    ]
    cohort = solids.cohort(shapes, image=scans)

    def scatter(members):
        on_spots = [
            np.linalg.norm(m.points - spot, axis=1).argmin()
            for m, spot in zip(members, locations, strict=True)
        ]
        return members[0].points[on_spots, 0].std()

    plain, led = (
        ssm.build(cohort, None, ssm.Workers(1), appearance=w, anatomy=0) for w in (0, 100)
    )
    assert scatter(led.members) < 0.5 * scatter(plain.members)
    assert scatter(ssm.fit(led, cohort, ssm.Workers(1))) < 0.5 * scatter(plain.members)
    with pytest.raises(ssm.InputError, match="s0: It has no scan"):
        ssm.fit(led, solids.cohort(shapes[:1]), ssm.Workers(1))
