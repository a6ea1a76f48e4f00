"""A self-contained HTML page of sections, through which every report is written.

    page = Page("Title", sections=[Section("Result", "What this shows.", [chart, table])])
    write_page(page, folder / "report.html")

Charts come from `charts`, shapes from `shape_view`, and a cohort's subjects from `subject_views`.
All text is plain text.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
from ...shapes.length_units import MILLIMETRES
from ...wording import counted
from .glossary import terms_in
from .packing import Packer
from .words import figure, in_words, p_text

# Okabe and Ito's colours, which colour-blind readers can tell apart.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#4d5866", "#b3a800")
NAMES = "subjects' names"

_SCRIPTS = (
    *("controls", "tables", "charts", "colours", "surfaces", "camera", "panel", "scene", "viewer"),
    *("shape", "subjects", "page"),
)
_MOST_NAMED = 12


@dataclass(frozen=True)
class Frame:
    """The `unit` of a page's lengths, and whether its x, y and z are a patient's L, P and S."""

    unit: str = MILLIMETRES
    is_patient: bool = False


@dataclass(frozen=True)
class Figure:
    """Something that the page's script draws from `spec`, which may hold numpy arrays.

    `kind` is "chart", "shape", "subject" or "grid". Figures share a row unless they are `wide`.
    `reveals` are what it holds about individuals, and `words` any text in `spec` to be explained.
    The `hint` says how to work it, and is not printed.
    """

    kind: str
    spec: Mapping[str, Any]
    title: str = ""
    caption: str = ""
    wide: bool = False
    reveals: Sequence[str] = ()
    words: Sequence[str] = ()
    hint: str = ""


@dataclass(frozen=True)
class Badge:
    """A table cell that stands out. `tone` is "good", "doubt" or "warning"."""

    text: str
    tone: str


@dataclass(frozen=True)
class Number:
    """A table cell that sorts by its value, and shows it in a `format` such as ".1%", or `text`."""

    value: float
    format: str = ""
    text: str = ""

    @classmethod
    def p(cls, value: float) -> Number:
        return cls(value, text=p_text(value))

    def __float__(self) -> float:
        return float(self.value)

    def __str__(self) -> str:
        return "" if np.isnan(self.value) else self.text or format(self.value, self.format)


@dataclass(frozen=True)
class Table:
    """Rows of text, numbers, None and badges. A click on a heading sorts by that column.

    `remarks` has a sentence, or none, for a line of its own beneath each row. If the first heading
    is "Subject", a click on a row opens that subject in the page's `subject_figures`.
    """

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    title: str = ""
    caption: str = ""
    wide: bool = True
    remarks: Sequence[str] = ()
    kind: ClassVar[str] = "table"

    @classmethod
    def of_columns(cls, columns: Mapping[str, Iterable[object]], *rest: Any, **more: Any) -> Table:
        """From the cells under each heading. The other arguments are as for a `Table`."""
        return cls(list(columns), list(zip(*columns.values(), strict=True)), *rest, **more)

    @property
    def lists_subjects(self) -> bool:
        return self.header[0] == "Subject"

    @property
    def reveals(self) -> Sequence[str]:
        return [NAMES] * self.lists_subjects

    @property
    def words(self) -> Sequence[str]:
        labels = () if self.lists_subjects else (str(row[0]) for row in self.rows)
        return [*self.header, *self.remarks, *labels]


@dataclass(frozen=True)
class Prose:
    """Paragraphs for the reader to quote."""

    words: Sequence[str]
    title: str = ""
    caption: str = ""
    wide: ClassVar[bool] = True
    kind: ClassVar[str] = "prose"
    reveals: ClassVar[Sequence[str]] = ()


Block = Figure | Table | Prose


@dataclass(frozen=True)
class Section:
    """A heading, a paragraph on how to read it, and its figures and tables."""

    title: str
    text: str = ""
    blocks: Sequence[Block] = ()


@dataclass(frozen=True)
class Alert:
    """`text` that is followed by the names of some `subjects`, each of which opens on a click."""

    text: str
    subjects: Sequence[str]

    @property
    def named(self) -> Sequence[str]:
        return self.subjects[:_MOST_NAMED]

    @property
    def others(self) -> int:
        return len(self.subjects) - len(self.named)


def alert(text: str, subjects: Sequence[str], kind: str = "subject") -> list[str | Alert]:
    """Empty if there are no `subjects`. Their count takes the place of {} in the `text`."""
    return [Alert(text.format(counted(len(subjects), kind)), subjects)] if subjects else []


@dataclass(frozen=True)
class Page:
    """`facts` are headline figures by their label; `alerts` are sentences not to be missed.

    A section without blocks is left out.
    """

    title: str
    subtitle: str = ""
    facts: Mapping[str, object] = field(default_factory=dict)
    sections: Sequence[Section] = ()
    alerts: Sequence[str | Alert] = ()
    frame: Frame = field(default_factory=Frame)

    def __post_init__(self) -> None:
        object.__setattr__(self, "sections", [each for each in self.sections if each.blocks])

    @property
    def blocks(self) -> list[Block]:
        return [block for section in self.sections for block in section.blocks]

    def words(self) -> Iterator[str]:
        """All the text in which a term could need explaining."""
        yield from (self.subtitle, *self.facts)
        yield from (each if isinstance(each, str) else each.text for each in self.alerts)
        for section in self.sections:
            yield from (section.title, section.text)
        for block in self.blocks:
            yield from (block.title, block.caption, *block.words)


def is_report(path: Path) -> bool:
    """Whether `write_page` made this file."""
    return path.is_file() and b"SSMCorrespondence</title>" in first_bytes(path, 1 << 12)


def write_page(page: Page, path: Path, *, name: str = "", overwrite: bool = False) -> None:
    """Write one file that needs no network. Raises MissingPackageError without plotly or Jinja2.

    The result's `name` heads the page, and starts the names of the figures that are saved from it.
    """
    text = page_html(page, name)
    with atomic_file(path, overwrite=overwrite) as stream:
        stream.write(text.encode(errors="replace"))


def page_html(page: Page, name: str = "") -> str:
    assets, kinds = files(__package__) / "assets", {block.kind for block in page.blocks}
    scripts = ["\n".join((assets / f"{each}.js").read_text("utf-8") for each in _SCRIPTS)]
    if "chart" in kinds:
        plotly = files(require("plotly", "The report")) / "package_data" / "plotly.min.js"
        scripts.append(plotly.read_text("utf-8"))
    jinja2 = require("jinja2", "The report", "Jinja2")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(shown=_shown, explained=lambda e: " ".join(terms_in(e).values()))
    environment.tests.update(numeric=_is_number, badge=lambda cell: isinstance(cell, Badge))
    named = [NAMES for each in page.alerts if isinstance(each, Alert)]
    reveals = sorted(
        {*named, *(e for block in page.blocks for e in block.reveals)},
        key=lambda e: (e != NAMES, not e.startswith("their"), e),
    )
    return environment.from_string((assets / "page.html").read_text("utf-8")).render(
        page=page,
        name=name,
        settings={"name": name, "title": page.title, "palette": PALETTE, **vars(page.frame)},
        packer=Packer(),
        reveals=in_words(reveals),
        terms=terms_in("\n".join(dict.fromkeys(page.words()))),
        first_shape=next((e for e in page.blocks if e.kind in ("shape", "subject")), None),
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
