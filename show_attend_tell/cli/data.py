"""The arguments that name a data set, its loading, and the account of what was read."""

import argparse
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..datasets.dataset import CaptionDataset
from ..datasets.read_options import ReadOptions
from ..support.progress import say
from .common import import_tensorflow_quietly

ACCOUNT_LINES = 8  # of each kind


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a folder, a captions file, tfds:coco_captions or shapes")
    explanation = "the photos' folder, if it is not in a usual place"
    add("--images", metavar="DIR", type=lambda name: Path(name).expanduser(), help=explanation)
    add_reading_arguments(parser)


def add_reading_arguments(parser: argparse.ArgumentParser, captions: str = "captions") -> None:
    add = parser.add_argument
    add("--encoding", help="of the captions, if they are not Unicode and the guess is wrong")
    for flag, content in (("caption", captions), ("image", "photos"), ("split", "splits")):
        explanation = f"the column of {content}: a name, a number, or outer.inner"
        add(f"--{flag}-column", metavar="NAME", help=explanation)


def load_data(arguments: argparse.Namespace) -> CaptionDataset:
    from ..datasets.loading import load_dataset  # `--help` need not wait for the readers

    data = load_dataset(arguments.data, **_reading(arguments))
    say_account(data.account, data.skipped)
    return data


def load_rows(arguments: argparse.Namespace) -> list[tuple[str, str]]:
    """Each photo's name with each of its captions, whether or not the photo is there."""
    from ..datasets.discovery import CaptionFiles

    if arguments.data == "shapes":
        splits = load_data(arguments).splits.values()
        return [(e.image, caption) for split in splits for e in split for caption in e.captions]
    files = CaptionFiles(arguments.data, ReadOptions(**_reading(arguments)))
    say_account(files.account, [])
    for message in files.skipped:
        say(f"Skipped {message}")
    return [(ref.name, text) for x in files.sources for ref, texts in x.rows for text in texts]


def say_account(account: Sequence[str], skipped: Sequence[str]) -> None:
    for _, group in itertools.groupby(account, lambda line: line.split()[0]):
        lines = list(group)
        for line in lines[:ACCOUNT_LINES]:
            say(line)
        if len(lines) > ACCOUNT_LINES:
            say(f"  and {len(lines) - ACCOUNT_LINES:,} more files")
    if skipped:
        say(f"Skipped (1 of {len(skipped):,}; `inspect` lists all): {skipped[0]}")


def _reading(arguments: argparse.Namespace) -> dict[str, Any]:
    """The flags that say how to read the data. TFDS imports TensorFlow, so that comes first."""
    if arguments.data.startswith("tfds:"):
        import_tensorflow_quietly()
    return {name: value for name, value in vars(arguments).items() if name in ReadOptions._fields}
