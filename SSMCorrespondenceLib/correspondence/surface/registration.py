"""A template warped onto a subject, coarse to fine, whatever the topology of either."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg
from scipy.spatial import KDTree

from ...geometry.closest import locate_closest
from ...geometry.connectivity import neighbour_average
from ...geometry.measures import triangle_areas, unit, vertex_normals
from ...geometry.sampling import farthest_points, nearest
from ...geometry.walker import BarycentricPoints
from ...preprocess.pose.rigid_search import Cloud
from ...preprocess.surface.feature_mesh import FeatureMesh, with_parts_apart
from ...preprocess.surface.openings import match_openings, opening_vertices, places_of
from ...shapes import Array
from . import tuning


class _Pulls(NamedTuple):
    """K template vertices, `owners`, drawn to (K, 3) `goals` with (K,) `weights`.

    A gap counts fully along the (K, 3) `normals`, and by the share `drag` (K,) in any direction.
    """

    owners: Array
    goals: Array
    normals: Array
    drag: Array
    weights: Array

    @classmethod
    def springs(cls, owners: Array, goals: Array, total: float) -> _Pulls:
        ones = np.ones(len(owners))
        return cls(owners, goals, np.zeros_like(goals), ones, ones * total / len(owners))


class Warp:
    """The smooth deformations of one `template`: an affine map plus kernels of several widths.

    They are kernels in space, so parts that lie close together move together, however they are
    joined. This is regression with a Gaussian process whose narrower kernels are the stiffer.
    """

    def __init__(
        self,
        template: FeatureMesh,
        most_kernels: int = tuning.WARP_KERNELS[-1],
        *,
        in_one_space: bool = False,
        intricate: bool = False,
    ) -> None:
        """Each part has kernels of its own, unless the parts are welded or `in_one_space`.

        Subjects that are `intricate` have detail that the template lacks, and that is ignored.
        """
        self.template = template
        vertices, cells = template.vertices, template.triangles
        self._size = float(np.sqrt(triangle_areas(vertices, cells).sum()))
        together = in_one_space or template.welding
        places = vertices if together else with_parts_apart(vertices, template.parts)
        self._levels = list(map(_compact, _bases(places, most_kernels)))
        self._openings = opening_vertices(cells) if template.manifold else []
        self._stiffness = tuning.WARP_STIFFNESS * (tuning.TOUCHING_STIFFNESS if together else 1)
        self._rounds = tuning.WARP_ROUNDS if together or intricate else tuning.QUICK_WARP_ROUNDS
        self._order = template.shuffled
        self._outlier_gaps = tuning.INTRICATE_OUTLIER_GAPS if intricate else tuning.OUTLIER_GAPS

    def onto(self, subject: Cloud, openings: Sequence[Array] = ()) -> Array:
        """(N, 3) the template's vertices, displaced to lie close to the posed subject.

        `openings` are the (K, 3) points of each of the subject's boundary loops.
        """
        points = start = self.template.vertices
        ridge, coefficients = np.empty((0, 1), np.float32), np.empty((0, 3), np.float32)
        for number, level in enumerate(self._levels, 1):
            # Broad kernels are fitted again with the narrow ones, whose matches are the truer.
            basis, kernels = sparse.hstack(self._levels[:number], "csr"), level.shape[1]
            ridge = np.vstack([ridge, self._ridge(kernels)])
            coefficients = np.pad(coefficients, ((0, kernels), (0, 0)))
            pulls_at = self._matcher(subject, openings, kernels)
            for _ in range(self._rounds[number - 1]):
                coefficients = _solve(basis, pulls_at(points), start, ridge, coefficients)
                points = start + basis @ coefficients
        return points

    def settle(self, points: Array, subject: Cloud, openings: Sequence[Array] = ()) -> Array:
        """The (N, 3) warped `points` after a last displacement that is smooth only along the mesh.

        Unlike a warp of space, it can change the thickness of a thin plate.
        """
        welding = self.template.welding
        ties = welding.ties if welding else np.arange(len(points))
        average = neighbour_average(ties[self.template.triangles])
        basis, kernels = _compact(average[ties] @ average), average.shape[0]
        pulls_at, ridge = self._matcher(subject, openings, kernels), self._ridge(kernels)
        rest, coefficients = points, np.zeros((kernels, 3), np.float32)
        for _ in range(self._rounds[-1]):
            coefficients = _solve(basis, pulls_at(points), rest, ridge, coefficients)
            points = rest + basis @ coefficients
        return points

    def _ridge(self, kernels: int) -> Array:
        """(K, 1) what a squared coefficient costs in a level of so many kernels."""
        return np.full((kernels, 1), self._stiffness * kernels**-0.5, np.float32)

    def _matcher(
        self, subject: Cloud, openings: Sequence[Array], kernels: int
    ) -> Callable[[Array], _Pulls]:
        """What finds the pulls on the displaced template, as finely as so many `kernels` need."""
        template, start = self.template, self.template.vertices
        few = max(tuning.LEAST_MATCHES, min(tuning.MATCHES_PER_KERNEL * kernels, len(start)))
        lift = self._size * tuning.MATCHING_NORMAL_SCALE * kernels**-0.25
        tree = _tree(_keys(subject.points, lift * subject.normals, subject.parts)[: 4 * few])
        pairs = match_openings(*map(places_of, ([start[e] for e in self._openings], openings)))
        landmarks = []
        if template.landmarks is not None and subject.landmarks is not None:
            owners = nearest(template.landmarks, start)
            goals = subject.landmarks + start[owners] - template.landmarks
            landmarks = [_Pulls.springs(owners, goals, tuning.LANDMARK_PULL * kernels**-0.5)]

        def pulls_at(points: Array) -> _Pulls:
            normals = vertex_normals(points, template.triangles)
            moving = _keys(points, lift * normals, template.parts)
            pulls = [self._matches(moving, normals, tree, subject, few), *landmarks]
            pulls += [_opening_pulls(self._openings[a], openings[b], points) for a, b in pairs]
            return _Pulls(*map(np.concatenate, zip(*pulls, strict=True)))

        return pulls_at

    def _matches(
        self, moving: Array, normals: Array, tree: KDTree, subject: Cloud, few: int
    ) -> _Pulls:
        """The nearest neighbours of a `few` samples of each shape among those of the other."""
        asking, answering = self._order[:few], self._order[: 4 * few]
        ahead_gaps, ahead = tree.query(moving[asking], eps=tuning.MATCHING_SLACK)
        back_gaps, back = _tree(moving[answering]).query(tree.data[:few], eps=tuning.MATCHING_SLACK)
        owners = np.concatenate([asking, answering[back]])
        found = np.concatenate([ahead, np.arange(len(back))])
        gaps = np.concatenate([ahead_gaps, back_gaps])
        # Geman and McClure's weights ignore what only one of the shapes has.
        weights = (1 + (gaps / (self._outlier_gaps * np.median(gaps) + 1e-12)) ** 2) ** -2
        across = unit(normals[owners] + subject.normals[found])
        drag = np.full(len(owners), tuning.MATCH_DRAG)
        return _Pulls(owners, subject.points[found], across, drag, weights / len(owners))


def _bases(places: Array, most: int) -> Iterator[sparse.csr_array]:
    """(N, K) for each level: an affine map, then ever more of Wendland's compact kernels."""
    vertices = places[:, :3]
    yield sparse.csr_array(np.column_stack([vertices, np.ones(len(vertices))]))
    counts = [each for each in tuning.WARP_KERNELS if each <= min(most, len(vertices) / 3)]
    centres, everyone = places[farthest_points(places, max(counts, default=1))], _tree(places)
    for count in counts:
        tree = _tree(centres[:count])
        radius = tuning.KERNEL_OVERLAP * tree.query(places)[0].max()
        near = everyone.sparse_distance_matrix(tree, radius, output_type="ndarray")
        heights = (1 - near["v"] / radius) ** 4 * (4 * near["v"] / radius + 1)
        heights /= np.bincount(near["i"], heights)[near["i"]]
        yield sparse.csr_array((heights, (near["i"], near["j"])), (len(vertices), count))


def _compact(basis: sparse.csr_array) -> sparse.csr_array:
    """In half the bytes, which are sent to every worker and read in every step."""
    arrays = basis.data.astype(np.float32), basis.indices.astype("i4"), basis.indptr.astype("i4")
    return sparse.csr_array(arrays, basis.shape)


def _keys(points: Array, normals: Array, parts: Array) -> Array:
    return with_parts_apart(np.hstack([points, normals]), parts)


def _tree(keys: Array) -> KDTree:
    return KDTree(keys, leafsize=24, balanced_tree=False, compact_nodes=False)


def _opening_pulls(loop: Array, outline: Array, points: Array) -> _Pulls:
    """Draws the template's vertices in a `loop` to the subject's (K, 3) `outline`, all round."""
    shifted = points[loop] - points[loop].mean(0) + outline.mean(0)
    owners = np.concatenate([loop, loop[nearest(outline, shifted)]])
    goals = np.vstack([outline[nearest(shifted, outline)], outline])
    return _Pulls.springs(owners, goals, tuning.OPENING_PULL * len(loop) / len(points))


def _solve(
    basis: sparse.csr_array, pulls: _Pulls, rest: Array, ridge: Array, start: Array
) -> Array:
    """(K, 3) coefficients that best meet the `pulls`, by conjugate gradients from a `start`."""
    # All the pulls on one vertex are summed first, so that its kernels are read only once.
    vertices, numbers = np.unique(pulls.owners, return_inverse=True)
    summing = sparse.csr_array((pulls.weights, (numbers, np.arange(len(numbers)))))
    metrics = pulls.normals[:, :, None] * pulls.normals[:, None] + np.multiply.outer(
        pulls.drag, np.eye(3)
    )
    forces = summing @ np.einsum("kij,kj->ki", metrics, pulls.goals - rest[pulls.owners])
    metrics = (summing @ metrics.reshape(-1, 9)).astype(np.float32)
    rows = basis[vertices]
    columns = rows.T

    def product(flat: Array) -> Array:
        coefficients = flat.reshape(-1, 3)
        pulled = np.einsum("kij,kj->ki", metrics.reshape(-1, 3, 3), rows @ coefficients)
        return (columns @ pulled + ridge * coefficients).ravel()

    squares = sparse.csc_array((rows.data**2, rows.indices, rows.indptr), columns.shape)
    diagonal = (squares @ metrics[:, ::4] + ridge).ravel()
    solution, _ = cg(
        LinearOperator((start.size,) * 2, product, dtype=np.float32),
        (columns @ forces.astype(np.float32)).ravel(),
        start.ravel(),
        maxiter=tuning.SOLVER_STEPS,
        M=LinearOperator((start.size,) * 2, lambda flat: flat / diagonal, dtype=np.float32),
    )
    return solution.reshape(-1, 3)


def project_to_surface(
    template: FeatureMesh, points: Array, subject: FeatureMesh
) -> BarycentricPoints:
    """For each registered point, the closest place on its own part that faces the same way."""
    cells = template.triangles
    turned = vertex_normals(points, cells) - vertex_normals(template.vertices, cells)
    return locate_facing(subject, points, unit(template.normals + turned), template.parts)


def locate_facing(
    subject: FeatureMesh, points: Array, normals: Array, parts: Array
) -> BarycentricPoints:
    """The places closest to (N, 3) `points` that are of their `parts` and face like `normals`."""
    vertices, triangles = subject.vertices, subject.triangles
    lift = tuning.PROJECTING_NORMAL_SCALE * np.sqrt(triangle_areas(vertices, triangles).sum())
    keys = _keys(vertices, lift * subject.normals, subject.parts)
    return locate_closest(keys, triangles, _keys(points, lift * normals, parts))
