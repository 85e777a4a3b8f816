"""Photos and their captions, whatever format they came from."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from hashlib import sha256
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from more_itertools import duplicates_everseen, flatten, unique_everseen

from ..support.errors import InputError
from ..support.progress import say

SPLITS = ("train", "val", "test")
_SPLIT_NAMES = re.compile(
    "(?P<train>train(ing)?|restval)|(?P<val>val|valid(ation)?|dev)|(?P<test>test(ing)?)"
)
Box = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the photo


def split_name(name: str) -> str | None:
    """ "train", "val" or "test" for any usual spelling of them."""
    known = _SPLIT_NAMES.fullmatch(name.strip().lower())
    return known.lastgroup if known else None


class Example(NamedTuple):
    image: str  # its name, as the captions file has it
    photo: Path | bytes
    captions: tuple[str, ...]
    image_id: int | None = None  # COCO's, for its results format


def held_out(examples: list[Example], seed: int) -> dict[str, list[Example]]:
    """A tenth as val and the rest as train, by the photos' names and not by the rows' order."""

    def rank(example: Example) -> tuple[bytes, str]:
        name = example.photo.name if isinstance(example.photo, Path) else example.image
        return sha256(ascii((seed, name)).encode()).digest(), example.image

    order = sorted(examples, key=rank)
    size = 0 if len(order) < 3 else min(max(round(len(order) / 10), 1), 5000)
    return {"train": order[size:], "val": order[:size]}


@dataclass(frozen=True)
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
        return replace(self, splits=splits)

    def with_val(self) -> "CaptionDataset":
        """If there is no val split, a copy with a tenth of train as one: always the same tenth."""
        parts = held_out(self.splits.get("train", []), seed=0)
        if self.splits.get("val") or not parts["val"]:
            return self
        say(f"There is no val split, so {len(parts['val']):,} photos of train are held out as one")
        return replace(self, splits=self.splits | parts)

    def with_test(self) -> "CaptionDataset":
        """If the splits are by lot, a copy whose train gives up as many photos to test as val has.

        Only a large set is loaded so, but a stopped run may have begun on a small one split so.
        """
        if self.split_by_lot and self.splits.keys() == {"train", "val"}:
            train, size = self["train"], len(self["val"])
            if len(train) + size >= 10:
                return replace(
                    self, splits=self.splits | {"train": train[size:], "test": train[:size]}
                )
        return self

    def in_two_splits(self) -> list[str]:
        """Photos that leak from one split into another."""
        photo = attrgetter("photo")
        once_a_split = flatten(unique_everseen(split, photo) for split in self.splits.values())
        return sorted({example.image for example in duplicates_everseen(once_a_split, photo)})

    def fingerprint(self) -> str:
        """A digest of the names and captions that training sees."""
        digest = sha256()
        for split in ("train", "val"):
            for example in self.splits.get(split, []):
                digest.update(json.dumps([split, example.image, example.captions]).encode())
        return digest.hexdigest()
