"""`caption --sidecars`: dog.txt beside dog.jpg, or dog.jpg.txt where there is a dog.png too."""

import contextlib
import functools
import os
from collections.abc import Iterable
from pathlib import Path

from bs4 import UnicodeDammit

from ..datasets.photos.reading import SUFFIXES
from ..support.progress import say
from ..support.user_files import TEXT, UserFile, distinct
from .store import Entry

ENDINGS = (".caption", ".txt")  # the readers take the first that is there


class Sidecars:
    def __init__(self, photos: Iterable[str]) -> None:
        self._photos_by_stem = functools.cache(_photos_by_stem)
        self._files = {photo: UserFile(self._path_for(Path(photo)), TEXT) for photo in photos}
        self._before = {photo: file.read() for photo, file in self._files.items()}

    def caption_of(self, photo: str) -> str | None:
        if not os.path.lexists(self._files[photo].path):
            return None
        content = self._before[photo]
        text = content and UnicodeDammit(content, user_encodings=["utf-8"]).unicode_markup
        return (text or "").strip().partition("\n")[0]

    def files_for(self, photos: Iterable[str]) -> list[UserFile]:
        return distinct(self._files[photo] for photo in photos)

    def add(self, photo: str, entry: Entry) -> Path | None:
        file, new = self._files[photo], f"{entry.caption}\n".encode("utf-8", "backslashreplace")
        file.update(lambda now: new if now == self._before[photo] else now)
        return file.path if file.read() == new else None

    def save(self) -> None:
        """Each file is whole once it is added."""

    def _path_for(self, photo: Path) -> Path:
        """The file that the readers take the photo's caption from, or would if it were there."""
        if photo.suffix.lower() not in SUFFIXES:
            return _in_full(photo, ".txt")
        namesakes = self._photos_by_stem(photo.parent).get(photo.stem.casefold(), [])
        for ending in ENDINGS:
            short, full = photo.with_suffix(ending), _in_full(photo, ending)
            if os.path.lexists(full):
                return full
            if os.path.lexists(short):
                return short if _belongs_to(photo, short, namesakes) else full
        return full if len(namesakes) > 1 else short


def _belongs_to(photo: Path, text: Path, namesakes: list[Path]) -> bool:
    """Whether dog.txt is about this photo, and not about a namesake that was there before it."""
    rivals = [
        other
        for other in namesakes
        if not os.path.lexists(_in_full(other, text.suffix))
        and os.path.lexists(other.with_suffix(text.suffix))
    ]
    if len(rivals) < 2:
        return True
    # A file's ctime tells when it came into the folder. In a copied folder, only mtime is left.
    present = [other for other in rivals if other.lstat().st_ctime <= text.lstat().st_mtime]
    if present:
        owner = min(present, key=lambda other: other.lstat().st_ctime)
    else:
        owner = min(rivals, key=lambda other: other.lstat().st_mtime)
    if owner != photo:
        say(f"{text} is taken to be about {owner.name}, which is older, and not {photo.name}")
    return owner == photo


def _in_full(photo: Path, ending: str) -> Path:
    return Path(f"{photo}{ending}")


def _photos_by_stem(folder: Path) -> dict[str, list[Path]]:
    photos: dict[str, list[Path]] = {}
    with contextlib.suppress(OSError):  # reading its photos will give the cause
        for path in sorted(folder.iterdir()):
            if path.suffix.lower() in SUFFIXES:
                photos.setdefault(path.stem.casefold(), []).append(path)
    return photos
