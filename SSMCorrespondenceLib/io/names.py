"""Subject names that are unique, and safe as file names on every system."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from .formats import extension

_MOST_BYTES = 150
_DEVICES = re.compile(r"^(con|prn|aux|nul|com\d|lpt\d)(?=\.|$)", re.I)


def listing(items: Sequence[object], most: int = 8) -> str:
    """The first of `items`, for a message.

    >>> listing(range(5), most=3)
    '0, 1, 2 and 2 more'
    """
    shown = ", ".join(map(str, items[:most]))
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


# The same names recur in every subject's folder.
@lru_cache(maxsize=1024)
def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key that puts case2 before case10, the same on every system."""
    parts = re.split(r"(\d+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], name


def safe_name(text: str) -> str:
    """`text` with an underscore for whatever a file's name cannot hold.

    >>> safe_name("../a:b"), safe_name("Zoë 1.2")
    ('_._a_b', 'Zoë 1.2')
    """
    text = unicodedata.normalize("NFC", text.strip())
    text = text.encode(errors="replace")[:_MOST_BYTES].decode(errors="ignore")
    return _DEVICES.sub(r"\1_", re.sub(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$', "_", text)) or "_"


def name_key(name: str) -> str:
    """A key that is equal for names that some file system would treat as the same."""
    return safe_name(name).casefold()


def unique_names(names: Sequence[str], sources: Sequence[Path]) -> list[str]:
    """Make equal names unique by adding their files' folders, or else formats, or else a number."""
    groups = defaultdict(list)
    for index, name in enumerate(names):
        groups[name_key(name)].append(index)
    taken = {key for key, group in groups.items() if len(group) == 1}
    result = list(map(safe_name, names))
    for group in (group for group in groups.values() if len(group) > 1):
        folders = [sources[index].absolute().parent.parts for index in group]
        common = set.intersection(*map(set, folders))
        for index, folder in zip(group, folders, strict=True):
            parts = [*(part for part in folder if part not in common), names[index]]
            beside = [i for i, other in zip(group, folders, strict=True) if other == folder]
            if len({extension(sources[i]) for i in beside}) > 1:
                parts.append(
                    extension(sources[index]).split(".")[1] if extension(sources[index]) else "file"
                )
            base = name = safe_name("_".join(parts))
            number = 1
            while name.casefold() in taken:
                number += 1
                name = f"{base}_{number}"
            taken.add(name.casefold())
            result[index] = name
    return result
