"""The paths of a model's input files: shortened for storing, and restored on reading."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from ..errors import Problem
from ..io.storage.paths import Paths, located_names, portable_names, portable_problems
from ..shapes.member import Member


class HasInputs(Protocol):
    """A dataclass whose members and build record name the files that it was made from."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def members(self) -> tuple[Member, ...]: ...

    @property
    def record(self) -> Mapping[str, Any]: ...


_Model = TypeVar("_Model", bound=HasInputs)


def portable_model(model: _Model, home: Path | None = None) -> _Model:
    """The model with its paths shortened for storing in the folder `home`, or in any folder."""
    inputs = model_inputs(model)
    skipped = _skipped(model) and portable_problems(_skipped(model), inputs)
    return _renamed(model, portable_names(inputs, home), skipped)


def located_model(model: _Model, home: Path | None, known: Paths = ()) -> _Model:
    """A model that was read from the folder `home`, with its inputs' full paths restored."""
    paths, skipped = located_names(model_inputs(model), home, known), _skipped(model)
    found = (path for path in paths.values() if skipped and Path(path).is_absolute())
    files = located_names((each.subject for each in skipped), None, found)
    return _renamed(model, paths, [each._replace(subject=files[each.subject]) for each in skipped])


def model_inputs(model: HasInputs) -> list[str]:
    """Every file that was read to make the model."""
    shapes = [file for member in model.members for file in member.files]
    scans = model.record.get("appearance", {}).get("scans", {})
    return [*shapes, *scans.values(), *model.record.get("inputs", ())]


def _skipped(model: HasInputs) -> list[Problem]:
    return [Problem(**each) for each in model.record.get("skipped", ())]


def _renamed(model: _Model, names: Mapping[str, str], skipped: Sequence[Problem]) -> _Model:
    members = tuple(
        replace(each, files={names[file]: digest for file, digest in each.files.items()})
        for each in model.members
    )
    record = dict(model.record)
    if scans := record.get("appearance", {}).get("scans"):
        scans = {name: names[file] for name, file in scans.items()}
        record["appearance"] = {**record["appearance"], "scans": scans}
    if "inputs" in record:
        # Most are the members' own files, which need not be named twice.
        named = {file for each in members for file in each.files}
        record["inputs"] = sorted({names[file] for file in record["inputs"]} - named)
    if skipped:
        record["skipped"] = [each._asdict() for each in skipped]
    return replace(model, members=members, record=record)
