"""The methods that `compare` runs, and the options with which it builds each."""

from __future__ import annotations

from dataclasses import replace

from ..analyse.quality.method_settings import parse_method
from ..options import BASELINES, Options
from .option_validation import ONLY_WHEN_OPTIMISING

DEFAULT_METHODS = ("mdl:anatomy=0", "mem:anatomy=0", "blend", "even")
"""The thesis's two objectives in their pure form, the default method, and no optimisation."""


def method_options(method: str, shared: Options) -> Options:
    """The `shared` options with the method's own, less any shared ones that it cannot apply.

    >>> options = method_options("mdl:anatomy=0,guards=no", Options(points=64))
    >>> options.method, options.anatomy, options.guards, options.points
    ('mdl', 0.0, False, 64)
    """
    own = parse_method(method)
    inapplicable = [*ONLY_WHEN_OPTIMISING] if own["method"] in BASELINES else []
    inapplicable += ["points"] if own["method"] == "given" else []
    defaults = Options()
    return replace(shared, **{name: getattr(defaults, name) for name in inapplicable} | own)
