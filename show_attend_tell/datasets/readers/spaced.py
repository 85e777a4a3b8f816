"""On each line a photo's name or id, perhaps with a `#…` tag, then a space and the caption."""

import re
from functools import lru_cache
from pathlib import Path

from more_itertools import all_unique

from ..photo_names import ID, MENTIONS_PHOTO, PHOTO_ENDING, is_photo_name, parse
from ..table import Table
from .file import SAMPLE_LINES, TextFile

_CAPTION = r":?[ \xa0]+(?![,;|\t ])(.+)"
_AFTER_NAME = re.compile(rf'(?i)\s*([^,;|\t"]{{1,300}}?{PHOTO_ENDING}){_CAPTION}')
_AFTER_ID = re.compile(rf"\s*({ID}){_CAPTION}")
_AFTER_WORD = re.compile(rf'\s*([^,;|"\s:#]+)(?:#\S*)?{_CAPTION}')


def read_spaced(file: TextFile) -> Table | None:
    lines = {n: line for n, line in enumerate(file.lines, 1) if line.strip() and line[0] != "#"}
    sample = list(lines.values())[:SAMPLE_LINES]
    has_names = any(map(MENTIONS_PHOTO.search, sample))
    for pattern in [_AFTER_NAME] if has_names else [_AFTER_ID, _AFTER_WORD]:
        found = [match.groups() for match in map(pattern.fullmatch, sample) if match]
        if pattern is _AFTER_WORD:  # only the photos can tell "dog" from a sentence's first word
            stems = _stems_under(file.photo_folder, file.photo_folder.stat().st_mtime_ns)
            stems = stems - {file.path.stem.casefold()}  # a.txt may begin with "A", beside a.jpg
            found = [pair for pair in found if pair[0].casefold() in stems]
        if 2 * len(found) > len(sample):
            break
    else:
        return None
    # Some files count each photo's captions: "dog.jpg 0 A dog runs".
    may_count = found[0][1].startswith("0 ") or not all_unique(name for name, _ in found)
    is_counted = may_count and all(re.match(r"\d+ ", text) for _, text in found)
    table = Table(file.path, "flickr" if "#" in found[0][0] else "table")
    table.is_grid, rows = True, {}
    for number, line in lines.items():
        match = pattern.fullmatch(line.replace("\t", " "))
        name, text = match.groups() if match else (line, "")
        rows[number] = {"name": name, "caption": text.partition(" ")[2] if is_counted else text}
    return table.fill(rows.items())


@lru_cache(1)  # a folder may have thousands of text files
def _stems_under(folder: Path, last_change: int) -> set[str]:
    near = [*folder.glob("*"), *folder.glob("*/*")]
    return {parse(file.name).stem for file in near if is_photo_name(file.name)}
