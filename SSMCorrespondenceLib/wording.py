"""Small helpers for sentences that users read."""

import re


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "speck"), counted(1200, "speck"), counted(2, "cavity", "cavities")
    ('1 speck', '1,200 specks', '2 cavities')
    """
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"


def in_unit(wording: str, unit: str) -> str:
    """One of our own headings or column names, with a model's `unit` in place of mm.

    >>> in_unit("area_mm2", "px"), in_unit("Area, mm²", "units"), in_unit("summary", "px")
    ('area_px2', 'Area, units²', 'summary')
    """
    return re.sub(r"(?<![A-Za-z])mm(?![A-Za-z])", unit, wording)


def about(structure: str, sentence: str) -> str:
    """The sentence with the name of its structure first, if that has a name.

    >>> about("label 2", "Removed 1 speck."), about("", "Removed 1 speck.")
    ('Label 2: Removed 1 speck.', 'Removed 1 speck.')
    """
    return f"{capitalised(structure)}: {sentence}" if structure else sentence


def capitalised(text: str) -> str:
    """With a capital first letter. Unlike `str.capitalize`, it leaves the rest as it is.

    >>> capitalised("change (ES minus ED)")
    'Change (ES minus ED)'
    """
    return text[:1].upper() + text[1:]
