"""Which subject each landmark file belongs to, judged by its name."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...errors import InputError, Problem
from .. import formats
from ..files import check_file, folder_contents
from ..names import listing, name_key
from .markups import read_point_list

# A file of these kinds is surely meant as landmarks. A .txt, .csv or .json may be anything.
_SLICERS_OWN = (".mrk.json", ".fcsv")
# Two files hold the same landmarks if they differ by less than this share of their extent.
_SAME_POINTS = 1e-4

Words = tuple[str, ...]


class LandmarkFiles(NamedTuple):
    """The file of each marked subject, by the subject's name, and sentences on any passed over."""

    files: dict[str, Path]
    warnings: list[str]


class SubjectNames:
    """Finds the subject that a file is named after, whatever its case, separators and suffix.

    >>> names = SubjectNames(["A_J_skull", "B6_skull", "B6_F1_skull"])
    >>> [names.match(stem)[1] for stem in ("a-j", "A_J_", "B6_F1_LM", "b6_skull", "B60")]
    [['A_J_skull'], ['A_J_skull'], ['B6_F1_skull'], ['B6_skull'], []]
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name_key(name): name for name in names}
        self._by_words: dict[Words, list[str]] = defaultdict(list)
        words = list(map(_words, names))
        # A word in every subject's name, such as "skull", need not be in a landmark file's.
        shared = set.intersection(*map(set, words)) if len(words) > 1 else set()
        for name, own in zip(names, words, strict=True):
            for key in {own, tuple(word for word in own if word not in shared)} - {()}:
                self._by_words[key].append(name)

    def match(self, stem: str) -> tuple[int, list[str]]:
        """The number of words in `stem` beyond a subject's name, and the best-fitting subjects."""
        if exact := self._exact.get(name_key(stem)):
            return 0, [exact]
        words = _words(stem)
        for spare in range(len(words)):
            runs = (words[start : len(words) - spare + start] for start in range(spare + 1))
            if found := [name for run in runs for name in self._by_words.get(run, ())]:
                return spare, list(dict.fromkeys(found))
        return 0, []


def find_landmark_files(given: Sequence[Path], names: Sequence[str]) -> LandmarkFiles:
    """Pair files, and those in folders, with the subjects that have these `names`.

    A file that is `given` itself must belong to a subject. In a folder, others are passed over.
    """
    subjects, warnings, problems, strangers = SubjectNames(names), [], [], []
    ranked: dict[str, dict[Path, tuple[int, bool]]] = defaultdict(dict)
    rename = f"Name it after one of: {listing(names)}."
    for path, in_folder in _listed(given):
        spare, found = subjects.match(formats.stem(path))
        is_text = formats.extension(path) not in _SLICERS_OWN
        if in_folder and is_text and (len(found) != 1 or (spare and not _is_readable(path))):
            strangers += [path.name] if _is_readable(path) else []
        elif len(found) > 1:
            cause = f"Its name fits several subjects: {listing(found)}."
            problems.append(Problem(str(path), cause, "Name it exactly after one of them."))
        elif found:
            ranked[found[0]][path] = (spare, is_text) if in_folder else (-1, False)
        elif in_folder:
            strangers.append(path.name)
        else:
            problems.append(Problem(str(path), "It is not named after a subject.", rename))
    files = {}
    for name in (name for name in names if name in ranked):
        ranks = ranked[name]
        files[name], *others = sorted(ranks, key=ranks.__getitem__)
        others = [each for each in others if not _same_points(each, files[name])]
        if rivals := [each.name for each in others if ranks[each] == ranks[files[name]]]:
            both = listing([files[name].name, *rivals])
            cause = f"Several different files are named after it: {both}."
            problems.append(Problem(name, cause, "Keep only one of them there."))
        elif others:
            unused = listing([each.name for each in others])
            warnings.append(f"{name}: Used {files[name].name}, and not {unused}.")
    if problems:
        raise InputError.of(problems)
    if not files:
        held = f", only {listing(strangers)}" if strangers else ""
        cause = f"It holds no landmark file that is named after a subject{held}."
        remedy = f"Name each .mrk.json or .fcsv after one of: {listing(names)}."
        raise InputError(given[0] if given else "The list of marks", cause, remedy)
    if strangers:
        warnings.append(f"Not used, since not named after a subject: {listing(strangers)}.")
    return LandmarkFiles(files, warnings)


def _listed(given: Sequence[Path]) -> list[tuple[Path, bool]]:
    """Each file that may hold landmarks, and whether it was only found in a folder."""
    files = []
    for path in given:
        if path.is_dir():
            inside = folder_contents(path)[0]
            files += [(e, True) for e in inside if formats.extension(e) in formats.LANDMARKS]
            continue
        check_file(path)
        if formats.extension(path) not in formats.LANDMARKS:
            cause = "It is not a landmark file, and only landmarks can come from several subjects."
            raise InputError(path, cause, "Carry regions from one file at a time.")
        files.append((path, False))
    return files


def _words(name: str) -> Words:
    return tuple(re.findall(r"[^\W_]+", name_key(name)))


def _is_readable(path: Path) -> bool:
    try:
        read_point_list(path)
    except InputError:
        return False
    return True


def _same_points(first: Path, second: Path) -> bool:
    try:
        own, other = (np.nan_to_num(read_point_list(each).points) for each in (first, second))
    except InputError:
        return False
    tolerance = _SAME_POINTS * np.ptp(own, axis=0).max()
    return own.shape == other.shape and np.allclose(own, other, rtol=0, atol=tolerance)
