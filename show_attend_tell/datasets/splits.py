"""Splits that no column gives: from lists of photos, or from their folders."""

import re
from os import fsdecode
from pathlib import Path

from more_itertools import ilen, longest_common_prefix, map_reduce

from .dataset import Example, split_name
from .grouping import grouped
from .names import split_of_folder
from .photo_names import EXTENSION, NameIndex
from .readers.text import read_text
from .source import Source

SPLIT_LIST = re.compile(r"(?i)(?:flickr_?\d+k\.)?(train|dev|val|test)(?:_?images)?\.(?:txt|lst)")


def apply_split_lists(source: Source) -> None:
    """If it has no splits, take them from lists beside it, such as Flickr_8k.trainImages.txt."""
    table, refs = source.table, dict(source.rows)
    if any(ref.split for ref in refs):
        return
    index, listed = NameIndex((ref.name, ref) for ref in refs), []
    for path in sorted(table.folder.iterdir()):
        if match := SPLIT_LIST.fullmatch(path.name):
            names = re.sub(rf"(?im){EXTENSION} *$", "", read_text(path)).split("\n")
            if found := {ref for name in names for ref in index.fits(name.strip())}:
                source.account.append(f"{path}: the photos of a split")
                listed += [(ref, ref._replace(split=split_name(match[1]))) for ref in found]
    if splits := grouped(listed):
        source.rows = [(new, texts) for ref, texts in source.rows for new in splits.get(ref, [])]
        if unlisted := [ref.name for ref in refs if ref not in splits]:
            cause = f"{len(unlisted):,} photos are in no split's list, such as {unlisted[0]}"
            table.skipped.append(f"{table}: {cause}")


def split_by_folder(examples: list[Example]) -> dict[str, list[Example]] | None:
    """The splits that the photos' folders name, if they name several. Other folders join train."""
    folders = {example: Path(fsdecode(example.photo)).parent.parts for example in examples}
    shared = ilen(longest_common_prefix(folders.values()))
    splits = map_reduce(examples, lambda x: split_of_folder(*folders[x][shared:]) or "train")
    return splits if len(splits) > 1 else None
