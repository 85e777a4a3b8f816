"""Splits that no column gives: from lists of photos, from their folders, or by lot."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from .dataset import Example, held_out_count, shuffled, split_name
from .names import split_of_folder
from .photo_names import NameIndex, is_photo_name
from .readers.text import read_text
from .source import Source

_SPLIT_LIST = re.compile(r"(?:flickr_?\d+k\.)?(train|dev|val|test)(?:_?images)?\.(?:txt|lst)")


def apply_split_lists(source: Source) -> list[Path]:
    """Take the splits from lists such as Flickr_8k.trainImages.txt. Returns the lists it used."""
    splits: dict[str, list[str]] = {row.image: [] for row in source.rows}
    index, used, uncaptioned = NameIndex((image, image) for image in splits), [], []
    for path, split, lines in _split_lists(source.folder):
        fits = {x: index.fits(os.path.splitext(x)[0] if is_photo_name(x) else x) for x in lines}
        if path != source.table.path and any(fits.values()):
            used.append(path)
            uncaptioned += [line for line in lines if not fits[line]]
            for image in {image for images in fits.values() for image in images}:
                splits[image].append(split)
    if not used:
        return []
    source.rows = [row._replace(split=split) for row in source.rows for split in splits[row.image]]
    unlisted = [image for image in splits if not splits[image]]
    faults = {"photos are in none of them": unlisted, "listed photos have no caption": uncaptioned}
    for fault, photos in faults.items():
        if photos:
            where = f"{source.table}, against the split lists beside it"
            source.table.skipped.append(f"{where}: {len(photos):,} {fault}, such as {photos[0]}")
    return used


def _split_lists(folder: Path) -> Iterator[tuple[Path, str, list[str]]]:
    for name in sorted(os.listdir(folder)):
        if match := _SPLIT_LIST.fullmatch(name.lower()):
            lines = sorted({line.strip() for line in read_text(folder / name).split("\n")} - {""})
            if all(is_photo_name(line) or not re.search(r"[\s,;|]", line) for line in lines):
                yield folder / name, split_name(match[1]) or "", lines


def split_by_folder(examples: list[Example]) -> dict[str, list[Example]] | None:
    """The splits that the photos' folders name, if they name several. Other folders join train."""
    folders = [os.path.dirname(os.fsdecode(example.photo)) for example in examples]
    if len({Path(folder).anchor for folder in set(folders)}) != 1:  # none, or on several drives
        return None
    shared = len(Path(os.path.commonpath(set(folders))).parts)
    named = {
        folder: next(filter(None, map(split_of_folder, Path(folder).parts[shared:])), "train")
        for folder in set(folders)
    }
    splits: dict[str, list[Example]] = {}
    for example, folder in zip(examples, folders, strict=True):
        splits.setdefault(named[folder], []).append(example)
    return splits if len(splits) > 1 else None


def split_by_lot(examples: list[Example], seed: int) -> dict[str, list[Example]]:
    order, size = shuffled(examples, seed), held_out_count(len(examples))
    return {"val": order[:size], "train": order[size:]}
