"""Statistical shape models from label volumes, meshes and outlines."""

from __future__ import annotations

import argparse
import errno
import inspect
import os
import pkgutil
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from .. import __version__
from ..errors import InputError, Problem
from . import commands
from .console import Console, JsonConsole
from .inputs import expand_wildcards
from .parser import Parser

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
)
_REMEDIES = {
    errno.ENOSPC: "Free some space, or choose a folder on another disk.",
    errno.EDQUOT: "Free some space, or choose a folder on another disk.",
    errno.EACCES: "Check its permissions, or choose another folder.",
    errno.EROFS: "Choose a folder that can be written to.",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0, 1 for a problem, 2 for bad usage or 130 if stopped."""
    # Workers give the parallelism. BLAS reads these once, when numpy loads.
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    arguments = parse_arguments(argv)
    console = JsonConsole() if arguments.progress == "json" else Console(arguments.progress)
    earlier_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        expand_wildcards(arguments)
        out = arguments.run(arguments, console)
        console.done(out or getattr(arguments, "out", None))
        return 0
    except InputError as error:
        console.error(error.problems)
    except BrokenPipeError:
        # Nobody is reading any more; this keeps Python's last flush quiet too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        subject = error.filename or getattr(arguments, "out", None) or arguments.command
        remedy = _REMEDIES.get(error.errno or 0, "Check the path and its disk, then try again.")
        console.error([Problem(str(subject), f"{error.strerror or error}.", remedy)])
    except MemoryError:
        remedy = "Close other programs, or use fewer --jobs or --points."
        console.error([Problem(arguments.command, "The computer ran out of memory.", remedy)])
    except KeyboardInterrupt:
        remedy = "Earlier results are unchanged. Run the same command again to continue."
        console.error([Problem(arguments.command, "It was stopped.", remedy)])
        return 130
    finally:
        signal.signal(signal.SIGTERM, earlier_handler)
    return 1


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """A command and its arguments, by name. Bad usage exits with status 2."""
    return _parser().parse_args(argv)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="ssm-correspondence",
        description=__doc__,
        epilog="Start with: ssm-correspondence demo --out demo",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    choices = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = import_module(f"{commands.__name__}.{found.name}")
        about = inspect.getdoc(module) or ""
        command = choices.add_parser(
            # A command named by a keyword, such as `import`, lives in `import_.py`.
            found.name.rstrip("_").replace("_", "-"),
            help=about.partition("\n")[0].replace("%", "%%"),
            description=about,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.add_argument(
            "--progress",
            choices=("auto", "json", "none"),
            default="auto",
            help="How to show progress. auto draws a bar on a terminal, json writes one event per "
            "line to stdout, and none shows no progress.",
        )
        command.set_defaults(run=module.run)
    return parser
