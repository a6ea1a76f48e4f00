"""How a member's measures are named: plainly for the whole, and with the name of each structure."""

from __future__ import annotations

from collections.abc import Mapping

_SEPARATOR = " of "
# These say how large a structure is and not how well it fits, so none is the worst.
_SIZES = ("volume_mm3", "area_mm2")


def measures_by_structure(structures: Mapping[str, Mapping[str, float]]) -> dict[str, float]:
    """Each structure's measures under its name, and the worst of them under the plain name.

    >>> measures_by_structure({"a": {"distance_mm": 1}, "b": {"distance_mm": 2}})
    {'distance_mm': 2, 'distance_mm of a': 1, 'distance_mm of b': 2}
    """
    worst: dict[str, float] = {}
    named = {}
    for structure, measures in structures.items():
        for name, value in measures.items():
            if not (structure and name in _SIZES):
                worst[name] = max(worst.get(name, 0), value, key=abs)
            if structure:
                named[name + _SEPARATOR + structure] = value
    return worst | named


def structures_in(measures: Mapping[str, float]) -> dict[str, Mapping[str, float]]:
    """The measures of each structure; all of them under "" where there is only one."""
    structures: dict[str, dict[str, float]] = {}
    for key, value in measures.items():
        name, _, structure = key.partition(_SEPARATOR)
        if structure:
            structures.setdefault(structure, {})[name] = value
    return {**structures} or {"": measures}


def renamed_measures(measures: Mapping[str, float], names: Mapping[str, str]) -> dict[str, float]:
    """The measures, with the new `names` of their structures.

    >>> renamed_measures({"folds": 0, "distance_mm of a": 1}, {"a": "talus"})
    {'folds': 0, 'distance_mm of talus': 1}
    """
    parts = ((*key.partition(_SEPARATOR), value) for key, value in measures.items())
    return {name + of + names.get(own, own): value for name, of, own, value in parts}
