"""Simulated studies: cohorts with covariates, planted effects, and designs without any effect."""

from dataclasses import replace

import numpy as np

from SSMCorrespondenceLib.analyse.statistics.effects import analyse_effect
from SSMCorrespondenceLib.geometry.measures import outward_normals
from SSMCorrespondenceLib.model import Member, ShapeModel

from .models import blobs


def study_model(shapes, cells=None, alignment="similarity", **columns):
    members = [Member(f"s{index:02}", shape) for index, shape in enumerate(shapes)]
    return with_columns(ShapeModel.from_members(members, cells, alignment), **columns)


def with_columns(model, **columns):
    members = tuple(
        replace(member, covariates={name: str(cells[at]) for name, cells in columns.items()})
        for at, member in enumerate(model.members)
    )
    return replace(model, members=members)


def bump(mean, cells, centre=0, radius=5.0):
    """(N, 3) a smooth outward bump of 1 mm about a point, and its (N,) height."""
    distances = np.linalg.norm(mean - mean[centre], axis=1)
    height = np.cos(np.pi / 2 * np.minimum(distances / radius, 1)) ** 2
    return height[:, None] * outward_normals(mean, cells), height


class Simulation:
    """Shapes of 24 points from one Gaussian population, whose `designs` have no effect `x`."""

    designs = (
        "two_groups",
        "three_groups",
        "continuous",
        "confounded",
        "small_group_more_varied",
        "between_pairs",
        "between_unequal_blocks",
        "within_pairs",
        "within_few_blocks",
        "within_over_time",
        "partly_paired",
    )

    def __init__(self):
        pool, self.cells = blobs(400, 24, modes=12, noise=0.1, decay=0.5)
        self.mean = pool.mean(0)
        self.pool = (pool - self.mean) / 3

    def p_values(self, design, repeats, permutations=99, **choices):
        """(repeats, 3) the global p-value, and the least family-wise and FDR ones."""
        found = []
        for seed in range(repeats):
            self.random = np.random.default_rng([seed, self.designs.index(design)])
            offsets, columns = getattr(self, design)()
            model = study_model(self.mean + offsets, self.cells, **columns)
            given = {"adjust": [name for name in columns if name == "age"], **choices}
            effect = analyse_effect(model, "x", permutations=permutations, seed=seed, **given)
            found.append([effect.p_global, effect.p_fwe.min(), effect.p_fdr.min()])
        return np.array(found)

    def draw(self, count):
        return np.tensordot(self.random.standard_normal((count, 400)) / 20, self.pool, 1)

    def repeated(self, sizes):
        """Half of the shape is much the same throughout a block, and the other half is not."""
        patient = np.repeat(np.arange(len(sizes)), sizes)
        kept = np.where(self.mean[:, :1] > 0, 0.9, 0.2)
        offsets = self.draw(len(sizes))[patient] * kept**0.5
        return offsets + self.draw(len(patient)) * (1 - kept) ** 0.5, patient

    def two_groups(self):
        return self.draw(30), {"x": np.arange(30) < 12}

    def three_groups(self):
        return self.draw(30), {"x": np.repeat(list("abc"), [6, 10, 14])}

    def continuous(self):
        return self.draw(30), {"x": self.random.exponential(size=30)}

    def confounded(self):
        group = np.arange(30) < 15
        age = self.random.normal(size=30) + 1.5 * group
        return self.draw(30) + age[:, None, None] * self.draw(1), {"x": group, "age": age}

    def small_group_more_varied(self):
        group = np.arange(60) < 15
        return self.draw(60) * (1 + 0.5 * group[:, None, None]), {"x": group}

    def between_pairs(self):
        offsets, patient = self.repeated([2] * 20)
        return offsets, {"x": patient < 8, "patient": patient}

    def between_unequal_blocks(self):
        """The smaller group was scanned once, and the larger three to five times."""
        offsets, patient = self.repeated([1] * 10 + [3, 4, 5] * 7)
        return offsets, {"x": patient < 10, "patient": patient}

    def within_pairs(self):
        offsets, patient = self.repeated([2] * 15)
        return offsets, {"x": np.arange(30) % 2, "patient": patient}

    def within_few_blocks(self):
        offsets, patient = self.repeated([4, 6, 8, 10])
        return offsets, {"x": np.arange(28) % 2, "patient": patient}

    def within_over_time(self):
        """Each patient drifts in a direction of their own, over two to six visits."""
        offsets, patient = self.repeated([2, 3, 4, 6] * 4)
        years = np.arange(len(patient)) - np.searchsorted(patient, patient) + 0.5
        offsets += self.draw(16)[patient] * years[:, None, None] / 2
        return offsets, {"x": years, "patient": patient}

    def partly_paired(self):
        """Age differs mostly between patients, and a little between their visits."""
        offsets, patient = self.repeated([1, 2, 3] * 8)
        age = self.random.normal(60, 10, 24)[patient] + self.random.normal(size=len(patient))
        return offsets, {"x": age, "patient": patient}
