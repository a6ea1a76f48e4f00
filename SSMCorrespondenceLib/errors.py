"""Errors that the user can correct, each with its subject, cause and remedy."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple


class InstallRemedy(str):
    """The sentence that says to install a package, with that package's name as `package`.

    The name is part of the remedy, and not a fourth field of `Problem`, so that a problem still
    unpacks into three values, and keeps the name when it is restated for another subject.
    """

    package: str

    @classmethod
    def of(cls, package: str) -> InstallRemedy:
        remedy = cls(f"Install it with: pip install {package}")
        remedy.package = package
        return remedy


class Problem(NamedTuple):
    """What is wrong with one subject, file or option. Cause and remedy are whole sentences."""

    subject: str
    cause: str
    remedy: str

    @property
    def package(self) -> str | None:
        """The package to install, if a missing package is the problem."""
        return self.remedy.package if isinstance(self.remedy, InstallRemedy) else None

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause} {self.remedy}"


class InputError(ValueError):
    """One or more problems. The command line prints them without a traceback."""

    def __init__(self, subject: object, cause: str, remedy: str, *more: Problem) -> None:
        self.problems = (Problem(str(subject), cause, remedy), *more)
        super().__init__("\n".join(map(str, self.problems)))

    @classmethod
    def of(cls, problems: Iterable[Problem]) -> InputError:
        first, *more = problems
        return cls(first.subject, first.cause, first.remedy, *more)

    def __reduce__(self) -> tuple[Any, ...]:
        return InputError.of, (self.problems,)


class MissingPackageError(InputError):
    """A feature needs a package that Slicer does not ship."""


def require(module: str, purpose: str, package: str | None = None) -> ModuleType:
    """Import `module`, or say which `package` to install for `purpose` ("The report")."""
    try:
        return import_module(module)
    except ImportError as error:
        package = package or module.partition(".")[0]
        raise MissingPackageError(
            package,
            f"{purpose} needs this package, which is not installed.",
            InstallRemedy.of(package),
        ) from error
