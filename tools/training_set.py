"""Joins COCO, Flickr8k and the teacher's captions into the data set that `named` is trained on.

    python -m tools.training_set COCO FLICKR8K CLONES OUT

CLONES is as for `tools.teacher`. OUT gets the teacher's pictures, and `captions.csv`, which names
the other photos where they lie. What a caption guesses about a person is taken out of it. Val is
COCO's and a twentieth of the teacher's pictures, and there is no test split.
"""

import argparse
import csv
import io
from collections.abc import Iterator
from pathlib import Path

import show_attend_tell as sat
from show_attend_tell.support import files
from show_attend_tell.support.progress import progress
from tools.neutral_wording import neutral
from tools.teacher.sources import extract
from tools.teacher.table import read_table


def rows(coco: Path, flickr8k: Path, clones: Path, out: Path) -> Iterator[tuple[str, str, str]]:
    for data, splits in ((coco, ("train", "val")), (flickr8k, ("train",))):
        dataset = sat.load_dataset(data)
        for split in splits:
            for example in dataset[split]:
                for caption in filter(None, map(neutral, example.captions)):
                    yield str(Path(example.photo).absolute()), caption, split  # type: ignore[arg-type]
    for picture, caption in progress(read_table().values(), "Copying pictures"):
        if caption and extract(picture, clones, out):
            yield picture.name, caption, picture.split


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name in ("coco", "flickr8k", "clones", "out"):
        parser.add_argument(name, type=Path)
    arguments = parser.parse_args()
    csv.writer(text := io.StringIO()).writerows(
        [("image", "caption", "split"), *rows(**vars(arguments))]
    )
    files.write_text(arguments.out / "captions.csv", text.getvalue())
