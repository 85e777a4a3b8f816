"""`show-attend-tell`. Each command parses, calls the library and prints."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from ..support.errors import InputError, TrainingError
from ..support.progress import say
from . import app, caption, compare, evaluate, export, inspect, score, train

COMMANDS = (caption, app, inspect, train, evaluate, score, compare, export)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="show-attend-tell",
        description="Caption photos, and see where the model looked for each word.",
        epilog="Exit status: 0, 1 when some input failed, 2 on wrong usage.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.add_argument("--json", action="store_true", help="print JSON on standard output")
        command.set_defaults(run=module.run, parser=command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a λ, or a photo's name
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = make_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: say(f"Warning: {message}")
            return arguments.run(arguments)
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (InputError, TrainingError) as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError:
        message = "there is not enough memory"
    except KeyboardInterrupt:
        say("\nInterrupted.")
        return 130
    say(f"error: {message}")
    return 1
