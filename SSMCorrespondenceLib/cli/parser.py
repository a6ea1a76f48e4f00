"""An argument parser that refuses a flag given twice, where argparse would keep the last value."""

from argparse import Action, ArgumentError, ArgumentParser, Namespace
from typing import Any


class Parser(ArgumentParser):
    """Its groups and subcommands behave alike. Flags must be written in full."""

    def __init__(self, *arguments: Any, **more: Any) -> None:
        super().__init__(*arguments, **more)
        self.allow_abbrev = False
        for name in (None, "store"):
            self.register("action", name, _StoreOnce)


class _StoreOnce(Action):
    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: str | None = None
    ) -> None:
        # The value alone cannot tell, since the first one given may equal the default.
        given = vars(namespace).setdefault("_given", {})
        if given.setdefault(self.dest, values) != values:
            remedy = (
                "Give it once, followed by all its values."
                if self.nargs
                else "It takes only one value."
            )
            raise ArgumentError(self, f"It is given more than once. {remedy}")
        setattr(namespace, self.dest, values)
