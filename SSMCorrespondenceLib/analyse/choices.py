"""The check of an argument that takes one of a few words."""

from collections.abc import Collection

from ..errors import InputError


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise an `InputError` that lists the `choices`, unless `value` is one of them."""
    if value not in choices:
        remedy = f"Use one of: {', '.join(choices)}."
        raise InputError(name, f"{value!r} is not a known choice.", remedy)
