"""Progress bars and messages. Both go to standard error."""

import sys
from collections.abc import Iterable
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

LOG_SECONDS = 20

# Whoever sets this to a list gets a copy of what is said in its own thread, as the app does.
heard: ContextVar[list[str]] = ContextVar("heard")


class _LoggedBar(tqdm):
    """For a log file, which cannot be redrawn: a whole line now and then."""

    _due = LOG_SECONDS

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        elapsed = self.format_dict["elapsed"]
        if msg is None and elapsed >= self._due:
            self._due = elapsed + LOG_SECONDS
            print(self, file=sys.stderr, flush=True)

    def clear(self, nolock: bool = False) -> None:
        pass


def progress(items: Iterable | None, description: str, **options: Any) -> tqdm:
    """A bar with the time left."""
    in_notebook = "ipykernel" in type(sys.stderr).__module__
    kind = tqdm if in_notebook or sys.stderr.isatty() else _LoggedBar
    # A notebook keeps a trace of every bar, so short work draws none there.
    return kind(items, description, leave=False, delay=2 * in_notebook, mininterval=0.3, **options)


def say(message: str) -> None:
    heard.get([]).append(message)
    tqdm.write(message, file=sys.stderr)
