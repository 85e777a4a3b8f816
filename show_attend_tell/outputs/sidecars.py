"""`caption --sidecars`: dog.txt beside dog.jpg, or dog.jpg.txt where there is a dog.png too."""

import functools
import os
import re
import urllib.parse
from pathlib import Path

from ..datasets.grouping import grouped
from ..datasets.photos.reading import SUFFIXES
from ..datasets.readers.text import MAX_SIDECAR_BYTES, read_text
from ..support.errors import InputError
from ..support.progress import say
from ..support.user_files import TEXT, UserFile
from .authors import Entry, Found

ENDINGS = (".caption", ".TXT", ".txt")  # the readers take the first that is there
# A text file has no room for a stamp, so its folder has a list of them, which only grows. A line
# has the format's version, a file's name and its stamp.
STAMPS = ".caption-stamps"
_BOXES = re.compile(r"([\d.e,-]+(\s+|$)){5,}")  # detectors keep their labels in dog.txt too


class Sidecars:
    def __init__(self) -> None:
        self._files_by_stem = functools.cache(_files_by_stem)
        self.path_for = functools.cache(self._path_for)
        self._stamps = functools.cache(_read_stamps)

    def find(self, photo: str) -> Found | None:
        if not (path := self.path_for(photo)).exists():
            return None
        text = read_text(path, remedy="save it as UTF-8", limit=MAX_SIDECAR_BYTES).strip()
        text = "" if _BOXES.fullmatch(text) else text
        return Found(
            text, path, self._stamps(path.parent).get(_listed(path), ""), path.stat().st_mtime
        )

    def add(self, photo: str, entry: Entry, before: Found | None) -> Path | None:
        file = UserFile(self.path_for(photo), TEXT)
        old = file.read()
        if self.find(photo) != before:
            return None
        if _BOXES.fullmatch(old.decode(errors="replace")):
            raise InputError(f"{file.path} holds numbers and no caption, and is left as it is")
        new = f"{' '.join(entry.text.split())}\n"  # the readers take each line for a caption
        is_there = before and before.text == entry.text
        if not (is_there or file.replace(old, new.encode("utf-8", "backslashreplace"), photo)):
            return None
        with file.path.with_name(STAMPS).open("a") as stamps:
            stamps.write(f"1 {_listed(file.path)} {entry.stamp}\n")
        return file.path

    def namesakes(self, photo: Path) -> list[Path]:
        """The files whose names differ from the photo's only in their endings."""
        return self._files_by_stem(photo.parent).get(photo.stem.casefold(), [])

    def _path_for(self, name: str) -> Path:
        """The file that the readers take the photo's caption from, or would if it were there."""
        if (photo := Path(name)).suffix.lower() not in SUFFIXES:
            return Path(f"{photo}.txt")
        namesakes = [x for x in self.namesakes(photo) if x.suffix.lower() in SUFFIXES]
        for ending in ENDINGS:
            short, full = photo.with_suffix(ending), Path(f"{photo}{ending}")
            if os.path.lexists(full):
                return full
            if os.path.lexists(short):
                return short if _belongs_to(photo, short, namesakes) else full
        return full if len(namesakes) > 1 else short


def _read_stamps(folder: Path) -> dict[str, str]:
    lines = UserFile(folder / STAMPS, TEXT).read().decode(errors="replace")
    return dict(re.findall(r"(?m)^1 (\S+) ([\w ]+)", lines))


def _listed(path: Path) -> str:
    return urllib.parse.quote(os.fsencode(path.with_suffix(path.suffix.lower()).name))


def _belongs_to(photo: Path, text: Path, namesakes: list[Path]) -> bool:
    """Whether dog.txt is about this photo, and not about a namesake that was there before it."""
    rivals = [
        other
        for other in namesakes
        if not os.path.lexists(f"{other}{text.suffix}")
        and os.path.lexists(other.with_suffix(text.suffix))
    ]
    if len(rivals) < 2:
        return True
    # A file's ctime tells when it came into the folder. In a copied folder, only mtime is left.
    owner = min(rivals, key=lambda other: other.lstat().st_ctime)
    if owner.lstat().st_ctime > text.lstat().st_mtime:
        owner = min(rivals, key=lambda other: other.lstat().st_mtime)
    if owner != photo:
        say(f"{text} is taken to be about {owner.name}, which is older, and not {photo.name}")
    return owner == photo


def _files_by_stem(folder: Path) -> dict[str, list[Path]]:
    return grouped((path.stem.casefold(), path) for path in sorted(folder.glob("*")))
