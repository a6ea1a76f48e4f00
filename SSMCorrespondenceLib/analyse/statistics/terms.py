"""The terms of a formula such as `sex*age + log(volume_mm3)`."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations

import numpy as np

from ...errors import InputError
from ...io.tables.variables import Variable
from ...shapes import Array
from .study import Study

_LOGARITHM = re.compile(r"log\((.+)\)", re.I)
# More terms than this are a slip, and each would take its own permutations.
_MOST_TERMS = 31


@dataclass(frozen=True, eq=False)
class Interaction(Variable):
    """The product of its `parts`. `values` (S, K) are its columns, with numbers counted in SD."""

    parts: tuple[Variable, ...] = ()

    @classmethod
    def of(cls, parts: Sequence[Variable]) -> Interaction:
        def centred(part: Variable) -> Array:
            columns = part.columns - part.columns.mean(0)
            return columns if part.groups else columns / columns.std(ddof=1)

        def product(first: Array, second: Array) -> Array:
            return (first[:, :, None] * second[:, None]).reshape(len(first), -1)

        name = ":".join(each.name for each in parts)
        return cls(name, reduce(product, map(centred, parts)), parts=tuple(parts))

    @property
    def columns(self) -> Array:
        return self.values


@dataclass(frozen=True)
class Formula:
    """`terms` are products of `columns`, by number. Those in `logged` enter as logarithms."""

    columns: tuple[str, ...]
    logged: tuple[str, ...]
    terms: tuple[tuple[int, ...], ...]

    @classmethod
    def parse(cls, text: str, is_column: Callable[[str], object]) -> Formula:
        """Read `+`, `*` or `:`, and `log()`. An interaction brings the terms within it.

        >>> Formula.parse("sex * log(age) + site", lambda name: False)
        Formula(columns=('sex', 'age', 'site'), logged=('age',), terms=((0,), (1,), (2,), (0, 1)))
        """

        def split(part: str, signs: str) -> list[str]:
            return [part] if is_column(part) else [e.strip() for e in re.split(signs, part)]

        products = [split(each, r"[*:]") for each in split(text.strip(), r"\+")]
        factors = list(dict.fromkeys(factor for each in products for factor in each))
        if not all(factors):
            remedy = "Join columns with + or *, as in sex*age + site."
            raise InputError("effect", f'"{text}" lacks the name of a column.', remedy)
        if sum(2 ** len(set(each)) - 1 for each in products) > _MOST_TERMS:
            cause = f"It has more than {_MOST_TERMS} terms."
            raise InputError("effect", cause, "Test fewer, and give the others to --adjust.")
        logs = {e: found[1].strip() for e in factors if (found := _LOGARITHM.fullmatch(e))}
        logs = {name: column for name, column in logs.items() if not is_column(name)}
        numbered = [sorted(set(map(factors.index, each))) for each in products]
        terms = {
            term
            for own in numbered
            for order in range(len(own))
            for term in combinations(own, order + 1)
        }
        ranked = tuple(sorted(terms, key=lambda term: (len(term), term)))
        return cls(tuple(logs.get(e, e) for e in factors), tuple(logs.values()), ranked)

    def studies(self, study: Study) -> list[tuple[Study, list[Variable]]]:
        """For each term, its study and the terms that contain it.

        The first variables of `study` are the `columns`. Each term is adjusted for all that do not
        contain it, which gives type II sums of squares.
        """
        given, count = (study.variable, *study.adjust), len(self.columns)
        factors = [
            _logarithm(variable) if column in self.logged else variable
            for column, variable in zip(self.columns, given, strict=False)
        ]
        variables = {
            term: Interaction.of([factors[at] for at in term]) if term[1:] else factors[term[0]]
            for term in self.terms
        }
        studies = []
        for term, variable in variables.items():
            others = (e for other, e in variables.items() if not set(term) <= set(other))
            wider = [e for other, e in variables.items() if set(term) < set(other)]
            own = replace(study, variable=variable, adjust=(*others, *given[count:]))
            studies.append((own, wider))
        return studies


def _logarithm(variable: Variable) -> Variable:
    if variable.groups or variable.values.min() <= 0:
        cause = "It has no logarithm, as its values are not all positive numbers."
        raise InputError(f'Column "{variable.name}"', cause, "Leave out log().")
    return Variable(f"log({variable.name})", np.log(variable.values))
