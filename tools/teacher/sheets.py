"""Numbered sheets of pictures, for a teacher that is too large to run here, and its answers.

The teacher gets `question-Q.txt` with `sheets/N.jpg`, and its answer is saved as `sheets/N.Q.txt`.
"""

import io
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from more_itertools import chunked
from PIL import Image, ImageDraw, ImageOps

from show_attend_tell.support import files
from tools.neutral_wording import neutral

from .sources import Picture

COLUMNS, ROWS = 6, 4
SIDE, HEADING = 248, 22  # a teacher that sees little more than its student says little more
_AS_IN_COCO = {"colour": "color", "grey": "gray", "centre": "center", "harbour": "harbor"}


def usable(sentence: str) -> str | None:
    """None if it has a number, a quotation or a proper name, which a student could not read.

    >>> usable(" a grey cat on a colourful rug"), usable("a map of Spain"), usable("-")
    ('a gray cat on a colorful rug', None, None)
    """
    if not re.fullmatch(r"[a-z][a-z' -]+", text := sentence.strip()):
        return None
    return neutral(re.sub("|".join(_AS_IN_COCO), lambda word: _AS_IN_COCO[word[0]], text))


class Shown(NamedTuple):
    name: str
    path: Path
    label: str = ""


def ask(pictures: Sequence[Picture], folder: Path) -> None:
    shown = [Shown(x.name, folder / x.name, x.source.about.format(label=x.label)) for x in pictures]
    write_sheets(shown, folder)


def write_sheets(pictures: Sequence[Shown], folder: Path) -> None:
    """For those of the pictures that are on none yet."""
    done = {x for path in folder.glob("sheets/*.json") for x in json.loads(path.read_bytes())}
    for some in chunked((x for x in pictures if x.name not in done), COLUMNS * ROWS):
        _write_sheet(some, folder)


def _write_sheet(pictures: Sequence[Shown], folder: Path) -> None:
    sheet = Image.new("RGB", (COLUMNS * (SIDE + 6), ROWS * (SIDE + HEADING)), "gray")
    for index, picture in enumerate(pictures):
        left, top = index % COLUMNS * (SIDE + 6), index // COLUMNS * (SIDE + HEADING)
        with Image.open(picture.path) as image:
            sheet.paste(ImageOps.contain(image, (SIDE, SIDE)), (left, top + HEADING))
        heading = f"{index + 1}  {picture.label}"[:30]
        ImageDraw.Draw(sheet).text((left, top + 2), heading, "yellow", font_size=17)
    path = folder / "sheets" / f"{len(list(folder.glob('sheets/*.json'))):03}.jpg"
    sheet.save(jpeg := io.BytesIO(), "JPEG", quality=90)
    with files.atomic_write(path) as file:
        file.write(jpeg.getbuffer())
    files.write_json(path.with_suffix(".json"), [picture.name for picture in pictures])


def read_sheets(folder: Path) -> dict[str, list[str]]:
    """The captions for each picture's name. There are none if the teacher passed over it once."""
    answers: dict[str, list[str]] = {}
    for path in sorted(folder.glob("sheets/*.txt")):
        names = json.loads(path.with_suffix("").with_suffix(".json").read_bytes())
        rows = [line.split("|") for line in path.read_text("utf-8").splitlines() if line.strip()]
        if [row[0].strip() for row in rows] != [str(i + 1) for i in range(len(names))]:
            raise SystemExit(f"{path}: its lines must be numbered from 1 to {len(names)}")
        for name, (_, *sentences) in zip(names, rows, strict=True):
            answers.setdefault(name, []).extend(map(str.strip, sentences))
    return {k: [] if "-" in x else list(filter(None, map(usable, x))) for k, x in answers.items()}
