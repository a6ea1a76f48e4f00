"""The time that each stage took, read off its progress calls."""

from collections import defaultdict
from time import perf_counter

from ...progress import Progress, silent


class Stopwatch:
    """A `Progress` callback that passes each call on, and adds up `seconds` by stage."""

    def __init__(self, progress: Progress = silent) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._progress = progress
        self._stage, self._time = "Starting", perf_counter()

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = perf_counter()
        # A call at step 0 only announces its stage: the time before it was the previous one's.
        self.seconds[stage if done else self._stage] += now - self._time
        self._stage, self._time = stage, now
        self._progress(stage, done, total)
