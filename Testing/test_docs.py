import re
from pathlib import Path

import pytest

import SSMCorrespondenceLib as ssm
from SSMCorrespondenceLib.samples.anatomy import write_demo_cohort

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_library_page_runs_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_demo_cohort(tmp_path / "demo" / "cohort", count=6)
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL)), names)
    assert names["shape"].shape == (1024, 3)
    assert (len(names["rigid"].mean), len(names["members"])) == (2048, 3)
    assert names["error_mm"] < 0.01


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_public_names_exist(page):
    text = page.read_text(encoding="utf-8")
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", text)
    assert [link for link in links if not (page.parent / link).exists()] == []
    assert [name for name in re.findall(r"\bssm\.(\w+)\(", text) if not hasattr(ssm, name)] == []


def test_every_public_name_loads_and_is_documented():
    text = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for name in ssm.__all__:
        assert getattr(ssm, name) is not None
        assert re.search(rf"\b{name}\b", text), name
