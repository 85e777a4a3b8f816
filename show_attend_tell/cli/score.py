"""Score captions against references."""

import argparse
from pathlib import Path
from typing import Any

from ..datasets.read_options import ReadOptions
from ..support.progress import say
from . import common
from .data import add_reading_arguments, say_account


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "candidates",
        metavar="CANDIDATES",
        type=Path,
        help="COCO results, `caption --json`'s output or a table",
    )
    add("references", metavar="REFERENCES", type=Path, help="a captions file or a data folder")
    add("--meteor", action="store_true", help="also METEOR 1.5 (needs pycocoevalcap and Java)")
    add_reading_arguments(parser, captions="candidates")
    add("--reference-column", metavar="NAME", help="the column of references: a name or a number")


def run(arguments: argparse.Namespace) -> int:
    from ..datasets.candidates import as_examples, match_candidates
    from ..metrics import score

    candidates, references = _read_both(arguments)
    for file in (candidates, references):
        say_account(file.account, file.skipped)
    photos = as_examples(references)
    matched = match_candidates(candidates, photos)
    truths = {i: photo.captions for i, photo in enumerate(photos) if photo.captions}
    guesses = {i: caption for i, caption in matched.items() if i in truths}
    if unusable := len(matched) - len(guesses):
        say(f"Left out {unusable:,} photos with only blank or rejected references")
    scores = score(guesses, truths, meteor=arguments.meteor)
    if len(truths) > len(guesses):
        say(f"Scored the {len(guesses):,} of {len(truths):,} photos that have a candidate")
    if arguments.json:
        common.print_json(scores)
    else:
        common.print_scores(scores, {})
    return 0


def _read_both(arguments: argparse.Namespace) -> tuple[Any, Any]:
    """--image-column may be meant for only one of the two, but one of them must have it."""
    from ..datasets.discovery import CaptionFiles
    from ..datasets.table import NoCaptionsError

    lacking: list[Path] = []

    def read(path: Path, use: Any, captions: str | None, splits: str | None = None) -> CaptionFiles:
        options = ReadOptions(captions, arguments.image_column, splits, arguments.encoding, use=use)
        try:
            return CaptionFiles(path, options)
        except NoCaptionsError:
            if lacking:
                raise
            lacking.append(path)
            return CaptionFiles(path, options._replace(image_column=None))

    return read(arguments.candidates, "candidates", arguments.caption_column), read(
        arguments.references, "references", arguments.reference_column, arguments.split_column
    )
