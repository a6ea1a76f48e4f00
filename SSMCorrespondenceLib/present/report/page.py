"""A self-contained HTML page of sections, through which every report is written.

    page = Page("Title", sections=[Section("Result", "What this shows.", [chart, table])])
    write_page(page, folder / "report.html")

Charts come from `charts`, and shapes from `shape_view`. All text is plain text.
"""

from __future__ import annotations

import json
from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from importlib.resources import files
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ... import __version__
from ...errors import require
from ...io.files import first_bytes
from ...io.storage.atomic import atomic_file
from .words import figure

_SCRIPTS = ("charts.js", "shape_traces.js", "shape.js", "page.js")


@dataclass(frozen=True)
class Figure:
    """Something that the page's script draws from `spec`, which may hold numpy arrays.

    `kind` is "chart" or "shape". Figures share a row unless they are `wide`.
    """

    kind: str
    spec: Mapping[str, Any]
    title: str = ""
    caption: str = ""
    wide: bool = False


@dataclass(frozen=True)
class Badge:
    """A table cell that stands out. `tone` is "good" or "warning"."""

    text: str
    tone: str


@dataclass(frozen=True)
class Number:
    """A table cell shown by a format such as ".1%", rather than to three significant digits."""

    value: float
    format: str

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        return "" if np.isnan(self.value) else format(self.value, self.format)


@dataclass(frozen=True)
class Table:
    """Rows of text, numbers, None and badges. A click on a heading sorts by that column."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    caption: str = ""
    wide: bool = True
    kind: ClassVar[str] = "table"


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph on how to read it, and its figures and tables."""

    title: str
    text: str = ""
    blocks: Sequence[Figure | Table] = ()


@dataclass(frozen=True)
class Page:
    """`facts` are headline figures by their label; `alerts` are sentences not to be missed."""

    title: str
    subtitle: str = ""
    facts: Mapping[str, object] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    alerts: Sequence[str] = ()


def is_report(path: Path) -> bool:
    """Whether `write_page` made this file."""
    return path.is_file() and b"SSMCorrespondence</title>" in first_bytes(path, 1 << 12)


def write_page(page: Page, path: Path, *, overwrite: bool = False) -> None:
    """Write one file that needs no network. Raises MissingPackageError without plotly or Jinja2."""
    text = page_html(page)
    with atomic_file(path, overwrite=overwrite) as stream:
        stream.write(text.encode(errors="replace"))


def page_html(page: Page) -> str:
    plotly, jinja2 = require("plotly", "The report"), require("jinja2", "The report", "Jinja2")
    assets = files(__package__) / "assets"
    scripts = [
        (files(plotly) / "package_data" / "plotly.min.js").read_text("utf-8"),
        "\n".join((assets / name).read_text("utf-8") for name in _SCRIPTS),
    ]
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(shown=_shown, packed=_packed)
    environment.tests.update(numeric=_is_number, badge=lambda cell: isinstance(cell, Badge))
    return environment.from_string((assets / "page.html").read_text("utf-8")).render(
        page=page,
        version=__version__,
        style=(assets / "page.css").read_text("utf-8"),
        scripts=scripts,
        digests=[b64encode(sha256(script.encode()).digest()).decode() for script in scripts],
    )


def _is_number(value: object) -> bool:
    return isinstance(value, Real | Number) and not isinstance(value, bool)


def _shown(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real):
        return f"{value:,}" if isinstance(value, Integral) else figure(float(value))
    return "" if value is None else str(value)


def _packed(spec: Mapping[str, Any]) -> str:
    """JSON that is safe inside a script element, with numeric arrays in binary."""
    return json.dumps(spec, default=_binary, separators=(",", ":")).replace("<", "\\u003c")


def _binary(array: Any) -> Any:
    if array.ndim != 1 or array.dtype.kind not in "fiu":
        return list(array) if array.ndim > 1 else array.tolist()
    kind = "f4" if array.dtype.kind == "f" else "i4"
    return {"packed": kind, "bytes": b64encode(array.astype(f"<{kind}").tobytes()).decode()}
