"""What a model file may hold, as docs/model-file.md describes it.

These names are the format: they stay when a field of a class is renamed.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from ..errors import InputError
from ..geometry.similarity import rms_radius
from ..io.storage.schema import (
    Arrays,
    MissingError,
    Rule,
    SchemaError,
    ensure,
    entries,
    flag,
    has_distinct_corners,
    list_of,
    mapping,
    mapping_of,
    number,
    one_of,
    or_null,
    text,
    whole,
)
from ..options import BASELINES, Options
from ..shapes import Array, Cells
from ..shapes.length_units import LENGTH_UNITS

# Frozen cohorts are stored at unit size, and networks work on normalised intensities.
_SMALL: dict[str, float] = {"low": -1e6, "high": 1e6}
_WEIGHTS: dict[str, float] = {"low": 0, "high": 1e12}
# Values at each point of a frozen cohort. Intensities add two, and on a surface curvature one.
_CHANNELS, _INTENSITIES = 11, 2
_PROFILE_SAMPLES, _OUTLINE_SAMPLES, _FAULTS = 9, 128, 5
_LAYER_WIDTHS = (97, 96, 48, 17)
# Modes of rounding-sized variance are orthonormal only roughly.
_SKEW = 0.05


def _name(value: Any, place: str) -> str:
    # Results are written under these names, so a model from elsewhere must not hold paths.
    ensure(not {*"/\\"} & {*text(value, place)}, f"the subject name {value!r} is a path")
    ensure("\0" not in value, f"the subject name {value!r} cannot name a file")
    return value


def _cell(value: Any, place: str) -> str:
    """A program may have given a covariate as a number."""
    ensure(not isinstance(value, list | dict), f"{place} is not text or a number")
    return "" if value is None else str(value)


def _measures(value: Any, place: str) -> dict[str, float]:
    """A figure that could not be measured may be NaN, but a count may not."""
    return mapping_of(number(finite=False))(
        entries({}, {"folds": whole()}, keep=True)(value, place), place
    )


def _convergence(value: Any, place: str) -> dict[str, Any]:
    rule = entries({"cost": list_of(number(finite=False))}, {"level": list_of(whole())}, keep=True)
    found = rule(value, place)
    alike = len(found.get("level", ())) in (0, len(found["cost"]))
    ensure(alike, f"{place} does not have a level for each cost")
    return found


def _options(value: Any, place: str) -> dict[str, Any]:
    """The options that this release knows, so that `Options(**options)` always works."""
    by_type: dict[type, Rule] = {bool: flag, str: text, tuple: list_of(text)}
    by_type |= {int: number(), float: number()}
    rules, given = {}, dict(mapping(value, place))
    for each in fields(Options):
        rules[each.name] = or_null(by_type.get(each.metadata.get("kind", type(each.default)), text))
        if each.default is not None and given.get(each.name) is None:
            given.pop(each.name, None)
    known = entries({}, rules)(given, place)
    try:
        Options(**known)
    except InputError as error:
        raise SchemaError(f"{place}.{error.problems[0].subject} is not a valid choice") from error
    return known


def _pose_prior(value: Any, place: str) -> dict[str, Any]:
    rules = {"shares": list_of(number(0, 1)), "spread": number(0.01, 4), "planar": flag}
    rules |= {"mirrored_share": number(0, 1), "sharpness": number(0.1, 1000), "floor": number(0, 1)}
    found = entries(rules)(value, place)
    shares = found["shares"]
    ensure(len(shares) == 4 and shares[3] > 0, f"{place}.shares are not those of a mixture of four")
    return found


_MEMBER = entries(
    {"name": _name},
    {
        "mirrored": flag,
        "files": mapping_of(text),
        "covariates": mapping_of(_cell),
        "measures": _measures,
        "notes": list_of(text),
        "warnings": list_of(text),
    },
)
_OUTLINES = entries(
    {
        "layout": entries(
            {
                "ends": list_of(one_of("closed", "fixed", "free")),
                "gaps": list_of(whole(1)),
                "points": list_of(whole(1)),
            }
        ),
        "planes": entries({"up": or_null(list_of(number(-2, 2))), "parallel": flag}),
        "customs": entries(
            {"usual": number(), "toll": or_null(number(finite=False))}, {"scanned_alike": flag}
        ),
    }
)
_RECORD = entries(
    {},
    {
        "options": _options,
        "versions": mapping,
        "unit": one_of(*LENGTH_UNITS),
        "domain": text,
        "reason": text,
        "region": text,
        "aligned_on": text,
        "skipped": list_of(entries({"subject": text, "cause": text, "remedy": text})),
        "passed_over": list_of(entries({"name": text, "reason": text})),
        "convergence": _convergence,
        "optimised_together": whole(),
        "labels": list_of(text),
        "landmarks": whole(),
        "side": or_null(text),
        "topology": entries(
            {"pieces": list_of(whole()), "rims": whole(), "handles": whole()}, keep=True
        ),
        "trimmed_ends": list_of(whole()),
        "pose_prior": _pose_prior,
        "landmark_labels": list_of(text),
        "uncounted": list_of(whole()),
        "inputs": list_of(text),
        "outlines": _OUTLINES,
        "appearance": entries({"dimensions": one_of(2, 3)}, {"scans": mapping_of(text)}, keep=True),
    },
    keep=True,
)
MANIFEST = entries(
    {"alignment": one_of("similarity", "rigid"), "members": list_of(_MEMBER), "record": _RECORD}
)


def check_modes(modes: Array, variances: Array) -> None:
    """(M, N, 3) modes are orthonormal, and their (M,) variances positive."""
    ensure((variances > 0).all(), "some of its variances are not positive")
    # One vector stands for the whole M × M product, which is slow for a large cohort.
    probe = np.random.default_rng(0).uniform(1, 2, len(modes))
    back = np.tensordot(modes, np.tensordot(probe, modes, 1), 2)
    ensure((np.abs(back - probe) < _SKEW).all(), "its modes are not orthonormal")


def check_attachments(arrays: Arrays, record: Mapping[str, Any], mean: Array, cells: Cells) -> None:
    """Whatever the record promises is there, and fits the model's N points and S subjects."""
    points = len(mean)
    if "topology" in record or "outlines" in record:
        entries({"options": mapping, "side": or_null(text)})(record, "record")
    if "topology" in record:
        _check_surface(arrays.under("atlas/", N=points), record, cells)
    if "trimmed_ends" in record:
        _check_extent(arrays, record)
    if "outlines" in record:
        _check_outlines(arrays.under("curve/", N=points), record, cells.lines)
    if "node_history" in arrays:
        history = arrays.numbers("node_history", "iterations", "followed", "nodes", **_SMALL)
        ensure(history.size, "its node history is empty")
        ensure(history.shape[1] <= arrays.sizes["S"], "its node history has too many subjects")
    if "appearance" in record or "appearance/mean" in arrays:
        if "appearance" not in record:
            raise MissingError("record.appearance")
        ensure(len(cells.triangles) or len(cells.lines), "it has scans, but no triangles or lines")
        _check_appearance(arrays.under("appearance/", N=points))
        _check_search(arrays.under("search/", N=points), float(rms_radius(mean)))


def _check_cost(arrays: Arrays, options: Options, channels: int) -> None:
    """What surfaces and outlines both keep of their cost, on V points."""
    intensities = _INTENSITIES * bool(options.appearance)
    mean = arrays.numbers("mean", "V", channels + intensities, **_SMALL)
    ensure(len(mean) and np.ptp(mean[:, :3], axis=0).any(), "its frozen mean has no extent")
    arrays.numbers("precisions", *mean.shape, **_WEIGHTS)
    modes = arrays.numbers("modes", "M", (3 + intensities) * len(mean), **_SMALL)
    arrays.numbers("stiffness", len(modes) + 1, **_WEIGHTS)


def _check_surface(arrays: Arrays, record: Mapping[str, Any], cells: Cells) -> None:
    options = Options(**record["options"])
    _check_cost(arrays, options, _CHANNELS + bool(options.curvature_cost or options.appearance))
    count, pieces = arrays.sizes["V"], record["topology"]["pieces"]
    own = arrays.indices("cells", "T", 3, below=count)
    for each, points in ((cells.triangles, arrays.sizes["N"]), (own, count)):
        sound = has_distinct_corners(each).all() and len(np.unique(each)) == points
        ensure(sound, "its triangles do not form a surface")
    ensure(pieces and min(pieces), "record.topology.pieces does not match its surface")
    structures = arrays.indices("structures", "P", below=len(pieces))
    arrays.indices("parts", "V", below=len(structures))
    arrays.numbers("rest", "T", 4, low=-1e12, high=1e12)
    arrays.numbers("firmness", low=1e-12, high=1e12)
    _check_landmark_count(arrays.numbers("anchors", "K", 3, **_SMALL), record)
    if "skin/cells" in arrays:
        skin = arrays.numbers("skin/vertices", "W", 3, **_SMALL)
        faces = arrays.indices("skin/cells", "U", 3, below=len(skin))
        ensure(len(np.unique(faces)) == len(skin) > 0, "its skin is not a surface")
        arrays.indices("skin/parts", "W", below=len(structures))
        arrays.indices("skin/point_cells", "V", below=len(faces))
        arrays.numbers("skin/point_weights", "V", 3, low=-1, high=2)
    distinct, placed = count, arrays.sizes["N"]
    if "ties" in arrays or cells.welded:
        ties = np.unique(arrays.indices("ties", "V", below=count))
        ensure(cells.welded and ties[-1] + 1 == len(ties), "its structures are not welded")
        distinct = len(ties)
        placed = sum(len(np.unique(cells.surface_of(n))) for n in range(len(cells.names)))
    if distinct != arrays.sizes["N"] or "spot_triangles" in arrays or "spot_weights" in arrays:
        arrays.indices("spot_triangles", placed, below=len(own))
        weights = arrays.numbers("spot_weights", placed, 3, low=-1, high=2)
        ensure(np.allclose(weights.sum(1), 1, atol=0.01), "its points lie off their triangles")


def _check_extent(arrays: Arrays, record: Mapping[str, Any]) -> None:
    ends, pieces = record["trimmed_ends"], record.get("topology", {}).get("pieces", ())
    ensure(len(ends) == len(pieces), "record.trimmed_ends does not match its structures")
    for at in np.flatnonzero(ends):
        own = arrays.under(f"extent/{at}/")
        samples = own.numbers("samples", "K", 7)
        ensure(len(samples) and np.ptp(samples[:, :3], axis=0).any(), "its extent has no template")
        own.numbers("size", 2, low=1e-30)
        own.numbers("normals", ends[at], 3, low=-2, high=2)
        own.numbers("widths", ends[at], low=0)
        for end in range(ends[at]):
            ensure(len(own.numbers(f"rim{end}", f"R{end}", 3)), "an end of its extent has no rim")


def _check_outlines(arrays: Arrays, record: Mapping[str, Any], lines: Array) -> None:
    layout, up = record["outlines"]["layout"], record["outlines"]["planes"]["up"]
    ends = layout["ends"]
    open_lines = len(ends) - ends.count("closed")
    alike = len(ends) == len(layout["gaps"]) == len(layout["points"])
    fits = sum(layout["points"]) == arrays.sizes["N"] == len(lines) + open_lines
    ensure(alike and fits, "record.outlines.layout does not match its points and lines")
    is_direction = up is None or (len(up) == 3 and np.isclose(np.linalg.norm(up), 1))
    ensure(is_direction, "record.outlines.planes.up is not a direction")
    arrays.sizes["V"] = sum(layout["gaps"]) + open_lines
    arrays.shapes("template")
    arrays.numbers("anchors", "V", **_SMALL)
    arrays.numbers("keys", len(ends), _OUTLINE_SAMPLES, 2, 3, **_SMALL)
    arrays.numbers("exemplar", len(ends), _OUTLINE_SAMPLES, 3, low=-2, high=2)
    if "landmarks" in arrays:
        _check_landmark_count(arrays.numbers("landmarks", "K", 3, **_SMALL), record)
    options = Options(**record["options"])
    if "modes" in arrays or options.method not in BASELINES:
        _check_cost(arrays, options, _CHANNELS)
        arrays.numbers("anatomy", **_WEIGHTS)
        _check_landmark_count(arrays.numbers("blend", "marked", "V", **_SMALL), record)


def _check_landmark_count(rows: Array, record: Mapping[str, Any]) -> None:
    fits = len(rows) in (0, record.get("landmarks", 0))
    ensure(fits, "record.landmarks is not the number of its landmarks")


def _check_appearance(arrays: Arrays) -> None:
    offsets = arrays.numbers("offsets", _PROFILE_SAMPLES)
    ensure((np.diff(offsets) > 0).all(), "its appearance offsets do not rise")
    arrays.numbers("mean", "N", _PROFILE_SAMPLES, **_SMALL)
    arrays.numbers("modes", "A", "N", _PROFILE_SAMPLES, **_SMALL)
    arrays.numbers("shares", "A", low=0, high=2)


def _check_search(arrays: Arrays, radius: float) -> None:
    steps = arrays.numbers("steps", "L", low=radius / 1000, high=radius)
    ensure(len(steps), "its search has no levels")
    usual, limits = arrays.numbers("calibration", 2, _FAULTS, **_SMALL)
    ensure((limits > usual).all(), "the limits of its search's confidence are not valid")
    arrays.numbers("tangents", "N", 2, 3, **_SMALL)
    for level in range(len(steps)):
        for depth, width in enumerate(_LAYER_WIDTHS[1:]):
            arrays.numbers(f"{level}/weights{depth}", _LAYER_WIDTHS[depth], width, **_SMALL)
            arrays.numbers(f"{level}/gains{depth}", "sites", width, **_SMALL)
            arrays.numbers(f"{level}/biases{depth}", "sites", width, **_SMALL)
    arrays.indices("sites", "N", below=arrays.sizes["sites"])
