"""`--names FILE`: a user's own names for things."""

import argparse
import re
from pathlib import Path

from ..support.errors import InputError

MAX_BYTES = 1_000_000
MAX_NAMES, MAX_WORDS = 10_000, 8  # as `Captioner.with_names` takes


def add_names_argument(parser: argparse.ArgumentParser) -> None:
    explanation = "your own names for things, one on each line (downloads 1.1 GB the first time)"
    parser.add_argument("--names", metavar="FILE", type=Path, help=explanation)


def read_names(path: Path) -> list[str]:
    from ..datasets.readers.text import read_text

    lines = read_text(path, remedy="save it as UTF-8", limit=MAX_BYTES).split("\n")
    names = [" ".join(line.split()) for line in lines]
    if not any(names):
        raise InputError(f"{path}: there are no names in it. Write one on each line.")
    if (count := sum(map(bool, names))) > MAX_NAMES:
        raise InputError(f"{path}: it has {count:,} names, and the limit is {MAX_NAMES:,}")
    for number, name in enumerate(names, 1):
        if len(name.split()) > MAX_WORDS:
            raise InputError(
                f"{path}, line {number}: it is past the limit of {MAX_WORDS} words in a name. "
                "Write one name on each line."
            )
        if re.search(r"[\x00-\x1f]", name):  # which an XMP sidecar could not hold
            raise InputError(f"{path}, line {number}: {name!r} has a control character")
    return [name for name in names if name]
