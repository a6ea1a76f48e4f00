"""How long work tells its caller where it is."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a stage's name, such as "Reading", the steps done and the steps in all."""


def silent(stage: str, done: int, total: int) -> None:
    """The progress callback that shows nothing."""
