"""A page that starts analyses."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, ClassVar

from ...job import Job
from ..page import Page


class Analysis(Page):
    """Add it to `analyse.ANALYSES`.

    Attributes:
        commands: those whose findings are shown beneath it.
    """

    commands: ClassVar[tuple[str, ...]] = ()

    @cached_property
    def starts(self) -> dict[str, Callable[[], Job]]:
        """By a finding's key, what makes it again, once the report's packages are installed."""
        return {}

    def analyse(self, method: Callable[..., Job], /, *arguments: Any, **flags: Any) -> None:
        start = partial(method, *arguments, **flags)
        self.runner.run(start, lambda job: self.starts.update({job.result().key: start}))
