"""Simulated studies: cohorts with covariates, planted effects, and designs without any effect."""

from dataclasses import replace

import numpy as np

from SSMCorrespondenceLib.analyse.statistics.effects import analyse_effect
from SSMCorrespondenceLib.geometry.measures import outward_normals
from SSMCorrespondenceLib.model import Member, ShapeModel

from .models import blobs


def study_model(shapes, cells=None, alignment="similarity", **columns):
    members = [Member(f"s{index:02}", shape) for index, shape in enumerate(shapes)]
    return ShapeModel.from_members(_described(members, columns), cells, alignment)


def with_columns(model, **columns):
    return replace(model, members=_described(model.members, columns))


def _described(members, columns):
    return tuple(
        replace(member, covariates={name: str(cells[at]) for name, cells in columns.items()})
        for at, member in enumerate(members)
    )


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

    # These have real effects of other terms, and say how they are analysed.
    formulas = (
        "interaction",
        "beside_an_interaction",
        "group_by_visit",
        "group_by_time",
        "within_beside_between",
        "between_beside_within",
        "change",
        "rate_of_change",
        "pair_beside_a_third_group",
        "nearly_confounded",
        "map_with_gaps",
    )

    def __init__(self):
        pool, self.cells = blobs(400, 24, modes=12, noise=0.1, decay=0.5)
        self.mean = pool.mean(0)
        self.pool = (pool - self.mean) / 3

    def effects(self, design, repeats, permutations=99, **choices):
        """The term without an effect, in each of so many cohorts."""
        for seed in range(repeats):
            number = (self.designs + self.formulas).index(design)
            self.random = np.random.default_rng([seed, number])
            offsets, columns, *more = getattr(self, design)()
            model = study_model(self.mean + offsets, self.cells, **columns)
            given = {"effect": "x", "adjust": [name for name in columns if name == "age"]}
            given |= dict(*more) | choices
            place = given.pop("term", None)
            effect = analyse_effect(model, permutations=permutations, seed=seed, **given)
            yield effect if place is None else effect.terms[place]

    def p_values(self, design, repeats, permutations=99, **choices):
        """(repeats, 3) the global p-value, and the least family-wise and FDR ones."""
        effects = self.effects(design, repeats, permutations, **choices)
        return np.array([[e.p_global, e.p_fwe.min(), e.p_fdr.min()] for e in effects])

    def real(self, *variables):
        """Offsets that follow each of the (S,) `variables` in a direction of its own."""
        return sum(np.multiply.outer(each, self.draw(1)[0]) for each in variables)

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

    def interaction(self):
        sex = np.arange(40) < 15
        years = self.random.normal(size=40) + 0.5 * sex
        columns = {"sex": sex, "years": years}
        return self.draw(40) + self.real(sex, years), columns, {"effect": "sex*years"}

    def beside_an_interaction(self):
        sex = np.arange(40) < 15
        years = self.random.normal(size=40) + sex
        columns = {"sex": sex, "years": years}
        return self.draw(40) + self.real(years), columns, {"effect": "sex*years", "term": 0}

    def group_by_visit(self):
        offsets, patient = self.repeated([2] * 24)
        columns = {"group": patient < 9, "visit": np.arange(48) % 2, "patient": patient}
        offsets += self.real(columns["group"], columns["visit"])
        return offsets, columns, {"effect": "group*visit"}

    def group_by_time(self):
        offsets, columns = self.within_over_time()
        columns["group"] = columns["patient"] < 7
        offsets += self.real(columns["group"], columns["x"])
        return offsets, columns, {"effect": "group*x", "compare": "within"}

    def within_beside_between(self):
        offsets, columns = self.partly_paired()
        means = np.bincount(columns["patient"], columns["x"]) / np.bincount(columns["patient"])
        return offsets + self.real(means[columns["patient"]] / 10 - 6), columns, {"term": 1}

    def between_beside_within(self):
        offsets, columns = self.partly_paired()
        means = np.bincount(columns["patient"], columns["x"]) / np.bincount(columns["patient"])
        return offsets + self.real(columns["x"] - means[columns["patient"]]), columns, {"term": 0}

    def change(self):
        offsets, columns, _ = self.group_by_visit()
        return offsets, columns, {"effect": "group", "change": "visit"}

    def rate_of_change(self):
        offsets, columns, _ = self.group_by_time()
        return offsets, columns, {"effect": "group", "change": "x"}

    def pair_beside_a_third_group(self):
        """Only the first pair's own test is of no effect."""
        offsets, columns = self.three_groups()
        return offsets + 2 * self.real(columns["x"] == "c"), columns

    def nearly_confounded(self):
        age = self.random.normal(size=40)
        columns = {"x": age + self.random.normal(0, 0.15, 40), "age": age}
        return self.draw(40) + self.real(age), columns

    def map_with_gaps(self):
        """A skewed map, which lacks values only in one group."""
        values, group = np.exp(self.draw(40)[..., 0]), np.arange(40) < 16
        values[group[:, None] & (self.random.random(values.shape) < 0.05)] = np.nan
        return self.draw(40), {"x": group}, {"map": values}
