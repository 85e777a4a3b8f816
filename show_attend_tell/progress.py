"""Progress bars and messages. Both go to standard error."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(items: Iterable | None, description: str, **options: Any) -> tqdm:
    """A bar with the time left. In a log file it is drawn only now and then."""
    interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    interval = 0.3 if interactive else 30.0
    return tqdm(
        items, description, leave=False, delay=1, mininterval=interval, maxinterval=60, **options
    )


def say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
