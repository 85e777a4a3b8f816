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
from collections.abc import Iterator
from pathlib import Path

import show_attend_tell as sat
from show_attend_tell.support import files
from show_attend_tell.support.progress import progress
from tools.neutral_wording import neutral
from tools.teacher.sources import extract
from tools.teacher.table import read_table

# Photos of each. The model that training starts from has read all of COCO's train split.
COCO, FLICKR8K, COCO_VAL = 3072, 1024, 512


def chosen(examples: list[sat.Example], count: int) -> list[sat.Example]:
    """Always the same ones, of those with several captions. A larger count only adds to them."""
    several = [example for example in examples if len(example.captions) > 1]
    random.Random(0).shuffle(several)
    return several[:count]


def rows(coco: Path, flickr8k: Path, clones: Path, out: Path) -> Iterator[tuple[str, str, str]]:
    data = sat.load_dataset(coco)
    for examples, most, split in (
        (chosen(data["train"], COCO), 4, "train"),
        (chosen(sat.load_dataset(flickr8k)["train"], FLICKR8K), 4, "train"),
        (chosen(data["val"], COCO_VAL), 5, "val"),
    ):
        for example in examples:
            # The longest captions have the most details that a student could only guess at.
            for caption in sorted(filter(None, map(neutral, example.captions)), key=len)[:most]:
                yield str(Path(example.photo).absolute()), caption, split  # type: ignore[arg-type]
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
