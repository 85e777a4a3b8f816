"""Has the teacher caption those of COCO's train photos that have only one caption in our copy.

    python -m tools.teacher.coco COCO FOLDER

It writes sheets into FOLDER/sheets, and the answers that are there into `data/world/coco.tsv`.
"""

import argparse
from pathlib import Path

import show_attend_tell as sat
from show_attend_tell.support import files

from .sheets import Shown, read_sheets, write_sheets
from .sources import WORLD

TABLE = WORLD / "coco.tsv"


def read_table() -> dict[str, list[str]]:
    """The teacher's captions, by the photo's file name. There are none if it was dropped."""
    rows = (line.split("\t") for line in TABLE.read_text("utf-8").splitlines()[1:])
    return {name: captions.split("|") if captions else [] for name, captions in rows}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("coco", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    table = (read_table() if TABLE.exists() else {}) | read_sheets(arguments.folder)
    train = sat.load_dataset(arguments.coco)["train"]
    paths = [Path(x.photo) for x in train if len(x.captions) == 1]  # type: ignore[arg-type]
    write_sheets([Shown(x.name, x) for x in paths if x.name not in table], arguments.folder)
    rows = [f"{name}\t{'|'.join(captions)}\n" for name, captions in sorted(table.items())]
    files.write_text(TABLE, "".join(["photo\tcaptions\n", *rows]))
    print(f"{TABLE} has {len(table):,} of {len(paths):,} photos")
