"""What the name of a file says: whose it is, and whether it holds a scan or a named structure."""

import re
from functools import lru_cache
from pathlib import Path

from .. import formats

Words = tuple[str, ...]

_BIDS = re.compile(r"(sub-[^\W_]+)(?:_(ses-[^\W_]+))?(?=_|$)")
_SESSION = re.compile(r"ses-[^\W_]+")
# Words for a segmentation that do not say what it is of.
_GENERIC = re.compile(r"d?segs?|segmentations?|labels?|labelmap|masks?|gt|roi|mesh(es)?|surf(ace)?")
_SCAN = re.compile(
    r"cta?|cbct|mri?|pet|us|t[12](w|ce|c|n|f|gd|star)?|pdw?|flair|dwi|adc|bold"
    r"|imag(e|ing)|img|scan|volume|4d"
)
# The folders in which tools keep a subject's files.
INNER_FOLDERS = ("segmentations", "mri", "surf", "anat")


# The same names recur in every subject's folder.
@lru_cache(maxsize=4096)
def words(name: str) -> Words:
    """
    >>> words("Left-Hippocampus"), words("left hippocampus")
    (('left', 'hippocampus'), ('left', 'hippocampus'))
    """
    return tuple(re.findall(r"[^\W_]+", name.casefold()))


def has_digit(word: str) -> bool:
    return any(map(str.isdecimal, word))


def bids_name(name: str) -> tuple[str, str]:
    """The participant and the session that a name starts with, each "" if it has none.

    >>> bids_name("sub-01_ses-pre_dseg"), bids_name("subject 1")
    (('sub-01', 'ses-pre'), ('', ''))
    """
    return (found[1], found[2] or "") if (found := _BIDS.match(name)) else ("", "")


def is_session(folder: Path) -> bool:
    return bool(_SESSION.fullmatch(folder.name))


def title(path: Path) -> str:
    """A file's name without its format, or the name of the subject whose folder it is in.

    >>> [title(Path(e)) for e in ("p1/p1_liver.nii.gz", "sub-1_ses-2_dseg.nii", "surf/lh.pial")]
    ['liver', 'dseg', 'lh.pial']
    """
    name = path.name if formats.extension(path) in formats.FREESURFER else formats.stem(path)
    rest = name[found.end() :] if (found := _BIDS.match(name)) else name
    for folder in path.parts[-3:-1]:
        if folder in rest and has_digit(folder):
            rest = re.sub(rf"(?<![^\W_]){re.escape(folder)}(?![^\W_])", "", rest)
    return rest.strip("_-. ") or name


def is_scan(path: Path) -> bool:
    """Whether a volume is called no more than "ct" or the like, or has such a BIDS suffix."""
    if formats.extension(path) in formats.MESHES:
        return False
    own = words(title(path))
    return all(map(_SCAN.fullmatch, own[-1:] if bids_name(path.name)[0] else own))


def is_generic(name: str) -> bool:
    """Whether a name says no more than "segmentation"."""
    return all(map(_GENERIC.fullmatch, words(name)))


def identifier(name: str) -> Words:
    """The words of a name, less those for a scan or a segmentation.

    >>> identifier("p1_seg") == identifier("CT-p1")
    True
    """
    return tuple(e for e in words(name) if not (_SCAN.fullmatch(e) or _GENERIC.fullmatch(e)))


def owner_beside(label: str, path: Path) -> Words | None:
    """If a file is named after this structure, the words that say whose it is. Otherwise None.

    Any other word makes it another structure. Numbers are label values, and never name a file.

    >>> [owner_beside("liver", Path(e)) for e in ("Liver.nii", "case_1_liver_mask.nii")]
    [(), ('case', '1')]
    >>> owner_beside("liver", Path("liver_vessels.nii"))
    """
    wanted = words(label)
    if all(map(str.isdecimal, wanted)) or wanted[0] not in path.name.casefold():
        return None
    is_surface = formats.extension(path) in formats.FREESURFER
    name = path.name if is_surface else formats.stem(path)
    if found := _BIDS.match(name):
        return words(found[0]) if wanted in _bids_titles(name[found.end() :]) else None
    own, folder = words(name), words(path.parent.name)
    for start in (at for at in range(len(own)) if own[at : at + len(wanted)] == wanted):
        before, after = (
            tuple(word for word in part if not _GENERIC.fullmatch(word))
            for part in (own[:start], own[start + len(wanted) :])
        )
        is_before_neutral = before in ((), folder) or has_digit(before[-1])
        if is_before_neutral and (after == folder or all(map(has_digit, after))):
            return before or after
    return None


def _bids_titles(rest: str) -> set[Words]:
    """Each run of whole entities, such as hemi-L_label-hipp, and the value of each."""
    parts = rest.split("_")
    runs = ("_".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end))
    return {words(each) for each in (*runs, *(part.partition("-")[2] for part in parts))}
