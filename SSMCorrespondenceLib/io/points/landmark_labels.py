"""Matching landmarks between subjects: by label where they have labels, or else by order."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from ...errors import InputError
from ..names import listing

# An automatic label is a bare number, or Slicer's default: the list's name, a hyphen and a count. A
# landmark keeps its count when the user reorders the list, so the order is more reliable than the
# count.
_AUTOMATIC = re.compile(r"(.*)-\d+|\d*", re.S)
_WORD = re.compile(r"[^\W\d_]+|\d+|[^\w\s.-]")


def landmark_order(labels: Sequence[str], usual: Sequence[str], subject: object) -> list[int]:
    """The indices that put a subject's landmarks in the order of the `usual` labels.

    Case, spacing and a part that all of a subject's labels share, such as its name, do not count.
    Landmarks with automatic labels or none keep their order. Raises `InputError`, naming the
    `subject`, if the labels contradict the usual ones.

    >>> landmark_order(["Tail", "head", "top"], ["head", "tail", "top"], "a")
    [1, 0, 2]
    >>> landmark_order(["F-1", "F-3", "F-2"], ["head", "tail", "top"], "a")
    [0, 1, 2]
    """
    if not usual or not labels:
        return list(range(len(labels)))
    remedy = "Give each landmark the same label on every subject, or leave them all unlabelled."
    if len(labels) != len(usual):
        cause = f"It has {len(labels)} landmarks, but the others have {len(usual)}."
        raise InputError(subject, cause, remedy)
    own_parts, usual_parts = _shared_words(labels), _shared_words(usual)
    if (order := _paired(labels, usual)) is None and own_parts != usual_parts:
        order = _paired(_without(labels, own_parts), _without(usual, usual_parts))
    if order is not None:
        return order
    theirs, ours = Counter(map(_words, usual)), Counter(map(_words, labels))
    extra = [f'"{each}"' for each in labels if ours[_words(each)] > theirs[_words(each)]]
    absent = [f'"{each}"' for each in usual if theirs[_words(each)] > ours[_words(each)]]
    cause = f"Its landmark labels have {listing(extra)} where the others have {listing(absent)}."
    raise InputError(subject, cause, remedy)


def usual_labels(labelled: Iterable[Sequence[str]]) -> tuple[str, ...]:
    """The labels that most subjects have, in their commonest order.

    The result is empty if no subject's labels tell its landmarks apart.

    A part that is peculiar to one subject, such as its name, is left out.
    """
    lists = [tuple(each) for each in labelled if each]
    if not (telling := [each for each in lists if _tells_apart(each)]):
        return ()
    keys = {each: tuple(map(_key, _without(each, _shared_words(each)))) for each in set(telling)}
    sets = Counter(tuple(sorted(keys[each])) for each in telling)
    orders, spellings = Counter(keys[each] for each in telling), Counter(telling)
    chosen = min(
        keys, key=lambda e: (-sets[tuple(sorted(keys[e]))], -orders[keys[e]], -spellings[e], e)
    )
    uses = Counter(word for each in lists for word in {w for label in each for w in _words(label)})
    rare = {word for word, count in uses.items() if count <= max(1, len(lists) // 2)}
    names = Counter({word: 1 for word in _shared_words(chosen) if word in rare})
    return tuple(
        "" if _is_automatic(label) and rare & set(_key(label)) else bare
        for label, bare in zip(chosen, _without(chosen, names), strict=True)
    )


def _paired(labels: Sequence[str], usual: Sequence[str]) -> list[int] | None:
    own, theirs = list(map(_key, labels)), list(map(_key, usual))
    counts, their_counts = Counter(own), Counter(theirs)
    # Landmarks that share a label, as along a curve, pair off in their order.
    waiting: dict[tuple[str, ...], list[int]] = {}
    for at, key in enumerate(own):
        if key and counts[key] == their_counts[key]:
            waiting.setdefault(key, []).append(at)
    spare = [at for at, key in enumerate(own) if key not in waiting]
    gaps = [at for at, key in enumerate(theirs) if key not in waiting]
    automatic = [
        all(_is_automatic(labels[at]) for at in spare),
        all(_is_automatic(usual[at]) for at in gaps),
    ]
    if not (all(automatic) or (any(automatic) and (spare == gaps or len(gaps) == 1))):
        return None
    return [waiting.get(key, spare).pop(0) for key in theirs]


def _tells_apart(labels: Sequence[str]) -> bool:
    return len(set(map(_key, labels))) > 1


def _is_automatic(label: str) -> bool:
    return bool(_AUTOMATIC.fullmatch(label.strip()))


def _key(label: str) -> tuple[str, ...]:
    """The words of a label, without the count at the end of an automatic one."""
    automatic = _AUTOMATIC.fullmatch(label.strip())
    return _words(automatic[1] or "" if automatic else label)


def _words(label: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(label.casefold()))


def _shared_words(labels: Sequence[str]) -> Counter[str]:
    shared = Counter(_words(labels[0]))
    for label in labels:
        shared &= Counter(_words(label))
    return shared


def _without(labels: Sequence[str], words: Counter[str]) -> list[str]:
    """Each label less these words, which all of them have."""
    if not words:
        return list(labels)
    rests = [list(_words(label)) for label in labels]
    for rest in rests:
        for word in words.elements():
            rest.remove(word)
    return [" ".join(rest) for rest in rests]
