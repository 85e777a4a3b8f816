"""Joins COCO, Flickr8k and the teacher's captions into the data set that `named` is trained on.

    python -m tools.training_set COCO FLICKR8K CLONES OUT

CLONES is as for `tools.teacher`. OUT gets the teacher's pictures, and `captions.csv`, which names
the other photos where they lie. What a caption guesses about a person is taken out of it. Val is
some of COCO's and a twentieth of the teacher's pictures, and there is no test split.
"""

import argparse
import csv
import io
import random
from collections.abc import Iterable, Iterator
from pathlib import Path

import show_attend_tell as sat
from show_attend_tell.support import files
from show_attend_tell.support.progress import progress
from tools.neutral_wording import neutral
from tools.teacher.coco import read_table as read_coco_table
from tools.teacher.sources import extract
from tools.teacher.table import read_table

COCO_VAL = 512  # photos
# Photos share a batch only if they have as many captions, and batch norm needs a mix of all sets.
CAPTIONS = 4


def chosen(examples: list[sat.Example], count: int) -> list[sat.Example]:
    """Always the same ones."""
    shuffled = list(examples)
    random.Random(0).shuffle(shuffled)
    return shuffled[:count]


def shortest(captions: Iterable[str]) -> list[str]:
    """The longest captions have the most details that a student could only guess at."""
    return sorted(filter(None, map(neutral, captions)), key=len)


def rows(coco: Path, flickr8k: Path, clones: Path, out: Path) -> Iterator[tuple[str, str, str]]:
    data, taught = sat.load_dataset(coco), read_coco_table()
    for examples, split in (
        (data["train"] + sat.load_dataset(flickr8k)["train"], "train"),
        (chosen(data["val"], COCO_VAL), "val"),
    ):
        for example in examples:
            path = Path(example.photo).absolute()  # type: ignore[arg-type]
            if taught.get(path.name) == []:  # the teacher passed over it
                continue
            captions = shortest(example.captions) + shortest(taught.get(path.name, []))
            for caption in captions[: CAPTIONS if split == "train" else None]:
                yield str(path), caption, split
    for picture, captions in progress(read_table().values(), "Copying pictures"):
        if captions and extract(picture, clones, out):
            yield from ((picture.name, caption, picture.split) for caption in captions)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("coco", "flickr8k", "clones", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    csv.writer(text := io.StringIO()).writerows(
        [("image", "caption", "split"), *rows(**vars(arguments))]
    )
    files.write_text(arguments.out / "captions.csv", text.getvalue())
