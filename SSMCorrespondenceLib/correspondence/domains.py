"""The domains, by the kind of subject that each serves."""

from .curve.domain import CurveDomain
from .domain import AnyDomain
from .surface.domain import SurfaceDomain

DOMAINS: dict[str, AnyDomain] = {each.kind: each for each in (SurfaceDomain(), CurveDomain())}
