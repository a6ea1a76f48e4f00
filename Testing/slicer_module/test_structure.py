"""What the Slicer side may import, and that its table of commands matches the command line."""

import ast
from importlib import import_module

import pytest
from support.imports import Imports
from support.slicer_host import ENTRY

from SSMCorrespondenceLib.cli.main import _parser

LIBRARY = "SSMCorrespondenceLib"
PUBLIC = (LIBRARY, f"{LIBRARY}.frontend", f"{LIBRARY}.viewing")
SLICER = Imports(ENTRY.parent, ENTRY.parent.rglob("*.py"))
IMPORTS = SLICER.edges


def test_only_public_names_of_the_library_are_imported():
    public = {(source, name) for source in PUBLIC for name in import_module(source).__all__}
    used = {(source, name) for _, source, name in IMPORTS if source.startswith(LIBRARY)}
    assert used - public == set()
    assert {source for source, _ in used} == set(PUBLIC)


def test_no_pattern_is_matched_and_no_module_is_imported_by_a_computed_name():
    assert [each for each in IMPORTS if each[1] in ("re", "importlib")] == []


@pytest.mark.parametrize("depth", [3, 2], ids=["modules", "packages"])
def test_no_imports_form_a_circle(depth):
    order = SLICER.order(depth)
    folder, panel = (
        ".".join(["SSMCorrespondenceSlicer", *each][:depth])
        for each in (("scene", "folder"), ("panel", "panel"))
    )
    assert order.index(folder) < order.index(panel)


def test_the_table_has_a_true_row_for_every_command(panel):
    from SSMCorrespondenceSlicer.commands import COMMANDS, Output

    (parsers,) = _parser()._subparsers._group_actions
    assert set(COMMANDS) == set(parsers.choices)
    shown = [name for page in panel["analyse"].page.pages.values() for name in page.commands]
    for name, spec in COMMANDS.items():
        arguments = {action.dest for action in parsers.choices[name]._actions}
        assert spec.takesModel == ("model" in arguments), name
        assert (spec.output is not Output.NOTHING) == ("out" in arguments), name
        assert spec.scanArgument in {None, *arguments}, name
        if spec.output is Output.FINDING:
            assert spec.title and "report" in arguments and shown.count(name) == 1, name


def test_every_text_for_translation_can_be_extracted():
    """Slicer's extractor finds only `_` with a literal text."""
    for path in ENTRY.parent.rglob("*.py"):
        calls = (e for e in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(e, ast.Call))
        texts = [each.args[0] for each in calls if getattr(each.func, "id", "") == "_"]
        assert all(isinstance(each, ast.Constant) for each in texts), path
