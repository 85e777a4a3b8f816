"""Photos and their captions, whatever format they came from."""

import collections
import dataclasses
import hashlib
import json
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ..support.errors import InputError
from ..support.progress import say

SPLITS = ("train", "val", "test")
_SPLIT_ALIASES = {
    "training": "train",
    "restval": "train",
    "dev": "val",
    "valid": "val",
    "validation": "val",
    "testing": "test",
}
Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the photo


def split_name(name: str) -> str | None:
    """ "train", "val" or "test" for any usual spelling of them."""
    name = name.strip().lower()
    return name if name in SPLITS else _SPLIT_ALIASES.get(name)


class Example(NamedTuple):
    image: str  # its name, as the captions file has it
    photo: Path | bytes
    captions: tuple[str, ...]
    image_id: int | None = None  # COCO's, for its results format


def held_out_count(photos: int) -> int:
    return 0 if photos < 3 else min(max(round(photos / 10), 1), 5000)


def shuffled(examples: list[Example], seed: int) -> list[Example]:
    """In an order that depends on the photos' names, and not on the order of the file's rows."""

    def rank(example: Example) -> tuple[bytes, str]:
        name = example.photo.name if isinstance(example.photo, Path) else example.image
        return hashlib.sha256(ascii((seed, name)).encode()).digest(), example.image

    return sorted(examples, key=rank)


@dataclasses.dataclass(frozen=True)
class CaptionDataset:
    """Examples by split, and an account of what was read and what was left out.

    >>> data = CaptionDataset({"train": [Example("dog", Path("dog.jpg"), ("A dog.",))]})
    >>> data["train"][0].captions
    ('A dog.',)
    """

    splits: dict[str, list[Example]]
    format: str = "custom"
    missing: tuple[str, ...] = ()  # photos that have captions, and were not found
    skipped: tuple[str, ...] = ()  # other things left out, each with its place and cause
    account: tuple[str, ...] = ()  # the files and columns that were used, and those passed over
    split_by_lot: bool = False  # the data came with no splits of its own

    def __getitem__(self, split: str) -> list[Example]:
        name = split_name(split) or split
        if not self.splits.get(name):
            present = ", ".join(name for name, examples in self.splits.items() if examples)
            if not present and self.missing:
                raise InputError(
                    f"none of the {len(self.missing):,} photos was found, such as "
                    f"{self.missing[0]}. Give their folder as --images."
                )
            raise InputError(f"the data set has no photos in a {split!r} split (it has: {present})")
        return self.splits[name]

    def __repr__(self) -> str:
        sizes = ", ".join(f"{name}: {len(photos)} photos" for name, photos in self.splits.items())
        return f"<CaptionDataset {self.format}; {sizes}>"

    def captions(self, split: str) -> list[str]:
        return [caption for example in self[split] for caption in example.captions]

    def map_captions(self, change: Callable[[str], str]) -> "CaptionDataset":
        """A copy with each caption changed, such as by putting spaces between its words."""
        splits = {
            name: [e._replace(captions=tuple(map(change, e.captions))) for e in examples]
            for name, examples in self.splits.items()
        }
        return dataclasses.replace(self, splits=splits)

    def with_val(self) -> "CaptionDataset":
        """If there is no val split, a copy with a tenth of train as one: always the same tenth."""
        train = self.splits.get("train", [])
        size = held_out_count(len(train))
        if self.splits.get("val") or not size:
            return self
        say(f"There is no val split, so {size:,} photos of train are held out as one")
        order = shuffled(train, seed=0)
        splits = {**self.splits, "train": order[size:], "val": order[:size]}
        return dataclasses.replace(self, splits=splits)

    def with_test(self) -> "CaptionDataset":
        """If the splits are by lot, a copy whose train gives up as many photos to test as val has.

        Only a large set is loaded so, but a stopped run may have begun on a small one split so.
        """
        train, size = self.splits.get("train", []), len(self.splits.get("val", []))
        if not self.split_by_lot or "test" in self.splits or len(train) + size < 10:
            return self
        splits = {**self.splits, "train": train[size:], "test": train[:size]}
        return dataclasses.replace(self, splits=splits)

    def in_two_splits(self) -> list[str]:
        """Photos that leak from one split into another."""
        names = {e.photo: e.image for examples in self.splits.values() for e in examples}
        counts = collections.Counter(
            photo for examples in self.splits.values() for photo in {e.photo for e in examples}
        )
        return sorted(names[photo] for photo, count in counts.items() if count > 1)

    def fingerprint(self) -> str:
        """A digest of the names and captions that training sees."""
        digest = hashlib.sha256()
        for split in ("train", "val"):
            for example in self.splits.get(split, []):
                digest.update(json.dumps([split, example.image, example.captions]).encode())
        return digest.hexdigest()
