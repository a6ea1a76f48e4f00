"""How a model was built, as plain JSON values. docs/model-file.md describes each entry."""

from typing import Any, TypedDict


class Convergence(TypedDict):
    """The cost after each iteration of the optimiser, and the level that it belongs to."""

    cost: list[float]
    level: list[int]


class TopologyRecord(TypedDict):
    """The pieces of each structure, and the boundary loops and handles of all."""

    pieces: list[int]
    rims: int
    handles: int


class SkippedSubject(TypedDict):
    subject: str
    cause: str
    remedy: str


class PassedOver(TypedDict):
    """A file, folder or point that was found among the inputs and not used."""

    name: str
    reason: str


class BuildRecord(TypedDict, total=False):
    """Every entry is optional: an imported model has few of them."""

    options: dict[str, Any]
    versions: dict[str, str]
    inputs: list[str]
    skipped: list[SkippedSubject]
    passed_over: list[PassedOver]
    # The members that are copies of others, and are left out of the mean and modes.
    uncounted: list[int]
    unit: str
    labels: list[str]
    landmarks: int
    landmark_labels: list[str]
    domain: str
    reason: str
    optimised_together: int
    convergence: Convergence
    side: str | None
    pose_prior: dict[str, Any]
    topology: TopologyRecord
    # For each structure, the number of ends at which it was trimmed to the common extent.
    trimmed_ends: list[int]
    outlines: dict[str, dict[str, Any]]
    appearance: dict[str, Any]
    # Sentences on the region that is modelled, and on the one that is aligned on.
    region: str
    aligned_on: str
