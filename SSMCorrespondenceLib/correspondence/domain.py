"""What curves and surfaces each supply to the engine.

A subject passes through `survey`, `trim`, `refuse` and `prepare`. The core of the cohort then goes
through `Domain.start` and is optimised together. Every other subject goes through `Frozen.start`
and is fitted. `surface/domain.py` and `curve/domain.py` are the two implementations.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ..errors import Problem
from ..options import Options
from ..preprocess.extent.limits import Extent
from ..preprocess.reading import OpenedSubject
from ..runtime.workers import Workers
from ..shapes import Array, Cells
from ..shapes.member import Member
from ..shapes.record import BuildRecord
from .cost import Atlas, Constraint
from .descent import Schedule
from .template import Template


@dataclass(frozen=True, eq=False)
class Resampled:
    """A subject in correspondence, and the (iterations, nodes) path of some nodes, if recorded."""

    member: Member
    history: Array | None = None


class Prepared(Protocol):
    """A subject that is ready to be posed, with `notes` on repairs and `warnings` to look at."""

    @property
    def notes(self) -> tuple[str, ...]: ...

    @property
    def warnings(self) -> tuple[str, ...]: ...


class Start(Protocol):
    """Posed subjects with a first correspondence."""

    @property
    def placement(self) -> Any:
        """See `optimiser.Placement`."""

    @property
    def template(self) -> Template[Any]: ...

    @property
    def landmarks(self) -> Sequence[Array | None]:
        """Each subject's (K, 3), in the frame of its values."""

    @property
    def constraints(self) -> Sequence[Constraint]: ...

    def observe(self, placement: Any) -> None:
        """Is shown each placement that the optimiser accepts."""


class GroupwiseStart(Start, Protocol):
    @property
    def schedules(self) -> Sequence[Schedule]:
        """In order."""

    def refine(self, placement: Any, template: Any) -> tuple[Any, Template[Any]]:
        """The placement and template for the next schedule, from those of the last."""

    def finish(
        self, placement: Any, template: Any, atlas: Atlas, workers: Workers
    ) -> tuple[Frozen, Sequence[Resampled], BuildRecord]:
        """The frozen cohort, its subjects in order, and the domain and reason to record."""


class FittingStart(Start, Protocol):
    def finish(self, placement: Any) -> Sequence[Resampled]: ...


class Frozen(Protocol):
    """All that a new subject needs of a finished cohort. A dataclass, so that it can be cached."""

    @property
    def shared(self) -> Any:
        """See `Domain.agree`."""

    @property
    def structure_count(self) -> int: ...

    @property
    def cells(self) -> Cells:
        """Of the model's points."""

    @property
    def atlas(self) -> Atlas | None:
        """It may be None only for a method that optimises nothing."""

    def record(self) -> BuildRecord: ...

    def attachments(self) -> dict[str, Array]: ...

    def precompute(self) -> None:
        """Work out once what each subject's task would otherwise work out again."""

    def start(self, subjects: Sequence[Any], options: Options) -> FittingStart:
        """From prepared subjects: at most `Domain.batch` of them."""


SurveyT = TypeVar("SurveyT")
SharedT = TypeVar("SharedT")
PreparedT = TypeVar("PreparedT", bound=Prepared)


class Domain(Protocol[SurveyT, SharedT, PreparedT]):
    """Curves or surfaces. It has no state, and its methods may run in other processes.

    Attributes:
        kind: as in `OpenedSubject.kind`.
        record_key: the entry of a model's record that shows that it has a frozen cohort of these.
        survey_stage, prepare_stage: their names in progress reports.
        caches_surveys: a survey is slow enough to be kept in the cache.
        batch: how many subjects a build fits in one descent.
    """

    kind: str
    record_key: str
    survey_stage: str
    prepare_stage: str
    caches_surveys: bool
    batch: int

    def survey(self, opened: OpenedSubject, options: Options) -> SurveyT:
        """What can be learnt of one subject alone. Raises InputError if it is unusable."""

    def trim(
        self, surveys: Mapping[OpenedSubject, SurveyT], options: Options, workers: Workers
    ) -> tuple[Extent, Sequence[SurveyT | Problem]]:
        """The part that all subjects reach, and each one's survey of that part alone."""

    def agree(self, surveys: Sequence[SurveyT], options: Options) -> SharedT:
        """What most of the subjects have in common: their topology, or their kind of ends."""

    def check_options(self, shared: SharedT, options: Options) -> None:
        """Raises InputError for options that such a cohort cannot meet."""

    def refuse(
        self, opened: OpenedSubject, survey: SurveyT, shared: SharedT, options: Options
    ) -> Problem | None:
        """Why the subject cannot be made to share that, if it cannot."""

    def prepare(
        self, opened: OpenedSubject, survey: SurveyT, shared: SharedT, options: Options
    ) -> PreparedT: ...

    def start(
        self,
        subjects: Sequence[PreparedT],
        shared: SharedT,
        options: Options,
        workers: Workers,
        master: int | None,
    ) -> GroupwiseStart: ...

    def fitting_schedule(self, shared: SharedT) -> Schedule: ...

    def load(
        self,
        record: BuildRecord,
        attachments: Mapping[str, Array],
        cells: Cells,
        members: Sequence[Member],
    ) -> Frozen:
        """From the parts of a model."""


AnyDomain = Domain[Any, Any, Any]
