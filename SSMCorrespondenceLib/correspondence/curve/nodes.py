"""Nodes that slide along outlines: the curve's `Placement`."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.ndimage import gaussian_filter1d

from ...geometry.measures import lengths, outward_normals
from ...preprocess.appearance import appearance_features
from ...preprocess.curve.outline import Outline, tangents
from ...shapes import Array, Cells
from ...shapes.channels import CURVE
from . import tuning
from .hierarchy import PullBack, hierarchy


class Parameterisation:
    """The nodes of all of an outline's lines, each with so many `gaps` and such `ends`."""

    def __init__(self, gaps: Sequence[int], ends: Sequence[str]) -> None:
        self.lines = list(map(hierarchy, gaps, ends))
        self.nodes = _slices([line.nodes for line in self.lines])
        self._parameters = _slices([len(line.depths) for line in self.lines])
        self.depths = np.concatenate([line.depths for line in self.lines])
        self.trims = np.concatenate([(e.depths == 0) & (e.ends == "free") for e in self.lines])
        self.edges = chain_cells([line.nodes for line in self.lines], ends).lines
        self.even_gaps = np.repeat(1 / np.array(gaps), gaps)
        self.start = self.places(np.zeros((1, len(self.depths))))[0][0]

    def places(self, parameters: Array) -> tuple[Array, PullBack]:
        """See `Hierarchy.places`."""
        pairs = zip(self.lines, self._parameters, strict=True)
        places, pulls = zip(*(line.places(parameters[:, own]) for line, own in pairs), strict=True)
        return np.hstack(places), lambda gradient: np.hstack(
            [pull(gradient[:, own]) for pull, own in zip(pulls, self.nodes, strict=True)]
        )

    def gaps(self, places: Array) -> Array:
        """(S, E) fractions of length along the edges."""
        starts, ends = self.edges.T
        return places[:, ends] - places[:, starts] + (ends < starts)

    def vertex_features(self, outline: Outline) -> Array:
        """(T, C) values at close, equal steps along each line in turn, in the working frame."""
        tables = []
        for line, own in zip(outline.lines, self.lines, strict=True):
            places = np.linspace(0, 1, tuning.SAMPLES_PER_GAP * own.gaps + 1)
            drawn = line.at(places[: len(places) - line.closed])
            points = outline.working(drawn)
            mode = "wrap" if line.closed else "nearest"
            fine = tangents(points, line.closed, tuning.TANGENT_BLUR * tuning.SAMPLES_PER_GAP)
            broad = gaussian_filter1d(
                fine, tuning.TREND_BLUR * tuning.SAMPLES_PER_GAP, axis=0, mode=mode
            )
            bend = gaussian_filter1d(
                fine, tuning.CURVATURE_BLUR * tuning.SAMPLES_PER_GAP, 0, order=1, mode=mode
            )
            turning = np.cross(fine, bend)
            # A bend has a sign only within a plane. A circle's curvature is one.
            turning = lengths(turning) if outline.rotation[:, 2].any() else turning[:, 2]
            table = np.column_stack(
                [points, fine, fine - broad, turning * len(points) / (2 * np.pi)]
            )
            if outline.scan:
                normals = outward_normals(drawn, Cells.chain(len(drawn), line.closed))
                seen = appearance_features(outline.scan, drawn, normals, outline.spacing)
                table = np.hstack([table, seen])
            tables += [table, table[: int(line.closed)]]
        return np.vstack(tables)

    @cached_property
    def moves(self) -> Array:
        """(N, D) how far each parameter moves each node from equal spacing."""
        count = len(self.start)
        return self.places(np.zeros((count, len(self.depths))))[1](np.eye(count))

    @cached_property
    def table_rows(self) -> tuple[Array, Array, Array]:
        """For each node, (N,) its line's first row and steps in a table, and if it wraps."""
        steps = np.array([tuning.SAMPLES_PER_GAP * line.gaps for line in self.lines])
        wraps = np.array([line.ends == "closed" for line in self.lines])
        counts = [line.nodes for line in self.lines]
        firsts = (steps + 1).cumsum() - steps - 1
        return firsts.repeat(counts), steps.repeat(counts), wraps.repeat(counts)


class Nodes:
    """Every subject's nodes, at (S, D) `parameters` on (S, T, C) `tables` of vertex features."""

    def __init__(
        self, parameterisation: Parameterisation, tables: Array, parameters: Array
    ) -> None:
        self.parameterisation, self.tables, self.parameters = parameterisation, tables, parameters
        self.places, self._pull_back = parameterisation.places(parameters)
        firsts, steps, wraps = parameterisation.table_rows
        along = (self.places - wraps * np.floor(self.places)) * steps
        rows = np.minimum(along.astype(np.intp), steps - 1)
        along -= rows
        rows += firsts + tables.shape[1] * np.arange(len(tables))[:, None]
        flat = tables.reshape(-1, tables.shape[2])
        below = flat.take(rows, 0)
        self._slopes = flat.take(rows + 1, 0) - below
        below += along[..., None] * self._slopes
        self.values = np.insert(below, CURVE.place, self.places, 2)

    @classmethod
    def on(
        cls,
        outlines: Sequence[Outline],
        parameterisation: Parameterisation,
        parameters: Array | None = None,
    ) -> Nodes:
        """Equally spaced, unless `parameters` are given."""
        tables = np.array(list(map(parameterisation.vertex_features, outlines)))
        even = np.zeros((len(tables), len(parameterisation.depths)))
        return cls(parameterisation, tables, even if parameters is None else parameters)

    def pull_back(self, gradient: Array) -> Array:
        by_rows = np.einsum("snc,snc->sn", np.delete(gradient, CURVE.place, 2), self._slopes)
        return self._pull_back(
            by_rows * self.parameterisation.table_rows[1] + gradient[..., CURVE.place]
        )

    def nudged(self, shifts: Array) -> Array:
        """(S, N, C) how `values` change for small (S, N) shifts of place, the place aside."""
        change = self._slopes * (shifts * self.parameterisation.table_rows[1])[..., None]
        return np.insert(change, CURVE.place, 0, 2)

    def moved(self, step: Array) -> Nodes:
        return Nodes(self.parameterisation, self.tables, self.parameters + step)


def chain_cells(counts: Sequence[int], ends: Sequence[str]) -> Cells:
    """The cells of several lines whose points follow one another."""
    chains = [
        Cells.chain(count, end == "closed").lines + own.start
        for count, end, own in zip(counts, ends, _slices(counts), strict=True)
    ]
    return Cells(lines=np.vstack(chains))


def _slices(counts: Sequence[int]) -> list[slice]:
    return [slice(*pair) for pair in pairwise(np.cumsum([0, *counts]).tolist())]
