"""Small helpers for sentences that users read."""


def counted(count: int, singular: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "speck"), counted(1200, "speck"), counted(2, "cavity", "cavities")
    ('1 speck', '1,200 specks', '2 cavities')
    """
    return f"{count:,} {singular if count == 1 else plural or singular + 's'}"
