"""How a result names its input files without revealing where they are kept.

A file near the result is named by a relative path, "../labels/a.nii", which stays valid while the
two are moved together. Any other file is named by the end of its path, ".../labels/a.nii".
"""

from __future__ import annotations

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ...errors import Problem

Paths = Iterable[str | os.PathLike[str]]

_ELIDED = ".../"
# A model may come from another system, so these are the roots of any.
_ROOT = r"(?:/|\\\\|[A-Za-z]:[\\/])"
_FOLDERS_IN_TEXT = re.compile(rf"""(?<![^\s"'(]){_ROOT}\S.*[\\/]""")


def portable_names(paths: Paths, home: Path | None = None) -> dict[str, str]:
    """The name that a result in the folder `home` stores for each path. Relative paths are kept.

    >>> list(portable_names(["/a/p1/t1/seg.nii", "/a/p2/t1/seg.nii", "C:/b/c/d.nii"]).values())
    ['.../p1/t1/seg.nii', '.../p2/t1/seg.nii', '.../c/d.nii']
    """
    names = {path: path for path in map(str, paths)}
    absolute = [path for path in names if re.match(_ROOT, path)]
    names |= _ends(absolute)
    route_to = cache(_route)
    for text in absolute if home else ():
        if (path := Path(text)).is_absolute() and (route := route_to(path.parent, home)):
            names[text] = f"{route}/{path.name}"
    return names


def located_names(names: Iterable[str], home: Path | None, known: Paths = ()) -> dict[str, str]:
    """The path of each file that a result in `home` names, or else the name as it is.

    A name that is only the end of a path is looked for among the `known` files.
    """
    ends: dict[str, set[str]] = {}
    for path in (Path(each).absolute() for each in known):
        for start in range(1, len(path.parts)):
            ends.setdefault(_ELIDED + "/".join(path.parts[start:]), set()).add(str(path))
    base, found = home and home.resolve(), {}
    for name in names:
        if base and name.startswith(("./", "../")):
            found[name] = os.path.normpath(base / name)
        else:
            found[name] = min(ends[name]) if len(ends.get(name, ())) == 1 else name
    return found


def portable_problems(problems: Iterable[Problem], others: Paths = ()) -> list[Problem]:
    """The problems with their paths shortened for storing, but still distinct from `others`."""
    problems = list(problems)
    names = portable_names([*(each.subject for each in problems), *others])
    return [
        Problem(names[subject], *(_FOLDERS_IN_TEXT.sub(_ELIDED, each) for each in sentences))
        for subject, *sentences in problems
    ]


def _ends(paths: Iterable[str]) -> dict[str, str]:
    """Each file's name and folder, and further folders as far as they tell it from the others."""
    parts = {path: re.split(r"[\\/]+", path)[1:] for path in paths}
    ends, count = {}, 2
    while parts:
        tried = {path: "/".join(own[-count:]) for path, own in parts.items()}
        uses = Counter(tried.values())
        for path, end in tried.items():
            if uses[end] == 1 or count >= len(parts[path]):
                ends[path] = _ELIDED + end
                del parts[path]
        count += 1
    return ends


def _route(folder: Path, home: Path) -> str | None:
    """The shortest relative path from `home` to `folder`, or None if all reveal its location.

    A path reveals it if it passes through the root of the disk, the folder that holds all users'
    homes, or the temporary folder.
    """
    start, scratch = home.resolve(), Path(tempfile.gettempdir())
    public = {scratch, scratch.resolve(), *Path(os.path.expanduser("~")).parents}  # noqa: PTH111
    routes = []
    # The path is tried both resolved and as written, since a link to another disk is near only as
    # written. A path with ".." in it is only safe to use resolved.
    for end in {folder.resolve(), *[folder] * (".." not in folder.parts)}:
        ancestor = next((up for up in (start, *start.parents) if end.is_relative_to(up)), None)
        if ancestor and ancestor != ancestor.parent and ancestor not in public:
            ups = [".."] * len(start.relative_to(ancestor).parts) or ["."]
            routes.append("/".join([*ups, *end.relative_to(ancestor).parts]))
    return min(sorted(routes), key=len, default=None)
