"""Data moves one way through the library: each package imports only those listed before it."""

from pathlib import Path

import pytest
from support.imports import Imports

import SSMCorrespondenceLib

PACKAGE = Path(SSMCorrespondenceLib.__file__).parent
# The package's own __init__ holds the version, and loads its public names only when they are used.
LIBRARY = Imports(PACKAGE.parent, set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})
ORDER = """
    errors wording progress options shapes geometry io runtime preprocess correspondence model
    analyse pipeline present samples thesis viewing cli frontend __main__
""".split()  # noqa: SIM905


def named(*parts):
    return ".".join([PACKAGE.name, *parts])


def test_each_package_imports_only_earlier_ones():
    rank = {named(name): number for number, name in enumerate(ORDER)}
    graph = LIBRARY.graph(2)
    assert set(graph) == set(rank)
    assert [(a, b) for a in graph for b in graph[a] if rank[b] > rank[a]] == []
    assert named("shapes") in graph[named("geometry")]


def test_no_modules_form_a_circle():
    order = LIBRARY.order(depth=9)
    assert order.index(named("correspondence", "cost")) < order.index(named("pipeline", "build"))


@pytest.mark.parametrize("own", ["curve", "surface"])
def test_the_engine_knows_the_domains_in_one_place_and_they_do_not_know_each_other(own):
    domain, engine = named("correspondence", own), named("correspondence")
    users = {a for a, used in LIBRARY.graph(3).items() if domain in used and a.startswith(engine)}
    assert users == {named("correspondence", "domains")}
