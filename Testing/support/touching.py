"""Structures that touch: a ball of two halves, whose mesh is known exactly."""

import numpy as np
from scipy.spatial import Delaunay

from SSMCorrespondenceLib.model import Member, ShapeModel
from SSMCorrespondenceLib.shapes import Cells


def _disc(rings):
    """(N, 2) even points on the unit disc, from the centre to the rim."""
    turns = [np.arange(6 * ring) / (6 * ring) for ring in range(1, rings + 1)]
    places = np.hstack([[0], *(len(e) / (6 * rings) * np.exp(2j * np.pi * e) for e in turns)])
    return np.column_stack([places.real, places.imag])


def halved_ball(rings=5, names=("label 3", "label 7")):
    """The unit ball's points and cells. The first structure lies below z = 0."""
    disc = _disc(rings)
    radii = np.linalg.norm(disc, axis=1, keepdims=True)
    dome = np.hstack([disc * np.pi / 2 * np.sinc(radii / 2), np.cos(np.pi / 2 * radii)])
    flat = Delaunay(disc).simplices
    count, inner = len(disc), len(disc) - 6 * rings
    points = np.vstack([np.pad(disc, ((0, 0), (0, 1))), dome[:inner] * [1, 1, -1], dome[:inner]])
    lower, upper = (np.where(flat < inner, flat + count + start, flat) for start in (0, inner))
    sides = np.repeat([[0, 1], [0, -1], [1, -1]], len(flat), 0)
    cells = Cells(np.vstack([flat, lower[:, ::-1], upper]), names=names)
    return points, cells.with_sides(sides, np.zeros(len(points), int))


def halved_model(count=8, **names):
    """Egg-shaped subjects of about 20 mm radius. The second is mirrored."""
    points, cells = halved_ball(**names)
    members = []
    for number, scales in enumerate(np.random.default_rng(0).uniform(0.9, 1.1, (count, 4))):
        own = points * [24, 18, 15] * scales[:3]
        own[:, 2] *= np.where(points[:, 2] > 0, 1.5 * scales[3], 1) * (1 + 0.3 * points[:, 0])
        members.append(Member(f"s{number}", own * [-1 if number == 1 else 1, 1, 1], number == 1))
    return ShapeModel.from_members(members, cells, "rigid")
