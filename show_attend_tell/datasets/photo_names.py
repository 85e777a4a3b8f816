"""Photos' names as files spell them, and which of them mean the same photo."""

import functools
import re
import unicodedata
import urllib.parse
from collections.abc import Callable, Iterable
from typing import Generic, NamedTuple, TypeVar

from .names import split_of_folder
from .photos.reading import SUFFIXES

T = TypeVar("T")

EXTENSION = rf"\.(?:{'|'.join(suffix[1:] for suffix in SUFFIXES)})"
# Flickr's files number a photo's captions, "dog.jpg#0", and Flickr8k has one "dog.jpg.1#0".
PHOTO_ENDING = rf"{EXTENSION}(?:\.\d+)?(?:[#?][^\s,;|]*)?"
_PHOTO_NAME = re.compile(rf"{PHOTO_ENDING}\s*$", re.IGNORECASE)
_MENTIONS_PHOTO = re.compile(rf"{EXTENSION}\b", re.IGNORECASE)
VIDEO_OR_RAW = r"\.(?:mp4|m4v|mov|avi|mkv|webm|mts|3gp|mpg|wmv|cr[23]|nef|arw|dng|orf|raf|rw2)"
_NO_PHOTO = rf"{VIDEO_OR_RAW}|\.(?:mp3|m4a|wav|xmp|aae|json|txt|csv|pdf|psd|svg)"
_OTHER_FILE = re.compile(rf"\w\)?(?:{_NO_PHOTO})$", re.IGNORECASE)
_ID = re.compile(r"(?=\D*\d)[\w./\\-]*\w(?:#[\w#]+)?")
_EXTENSIONS = re.compile(rf"(?:{EXTENSION}){{1,2}}$")  # converters write "dog.jpg.webp"
_UPLOAD = re.compile(r"^(?:.*/upload/\d+/|(?=\d*[a-f]))[0-9a-f]{8}-")  # Label Studio's prefix


def is_photo_name(cell: str) -> bool:
    return _PHOTO_NAME.search(cell[-300:]) is not None


def is_other_file(cell: str) -> bool:
    """Whether it names a video, a raw file or the like, which a library lists among its photos."""
    return _OTHER_FILE.search(cell[-10:]) is not None


def mentions_photo(text: str) -> bool:
    return _MENTIONS_PHOTO.search(text) is not None


def is_id(cell: str) -> bool:
    """Whether it could be a photo's name without the extension."""
    return len(cell) < 300 and _ID.fullmatch(cell.strip()) is not None


def is_url(name: str) -> bool:
    return "://" in name


def without_tag(name: str) -> str:
    """ "dog.jpg#0" → "dog.jpg"."""
    return re.sub(r"(?<=.)#[\w#-]*$", "", name) if "#" in name else name


def linked_path(name: str) -> str:
    """The path in a URL, or in a link of Label Studio's. Any other name stays as it is."""
    path = re.sub(r"^file://|^.*/data/local-files/\?d=", "", name)
    if path == name and not is_url(name) and not name.startswith("/data/upload/"):
        return name
    return urllib.parse.unquote(path.partition("?")[0], errors="surrogateescape")


class PhotoName(NamedTuple):
    """A path, whatever system, case and Unicode form it was written in."""

    folders: tuple[str, ...]  # `val` stands for `validation_images` too
    stem: str
    extension: str

    def agrees_with(self, other: "PhotoName") -> bool:
        """Whether two namesakes are alike. Either may lack folders or the extension."""
        folders = zip(reversed(self.folders), reversed(other.folders), strict=False)
        short, long = sorted((self.extension, other.extension))
        return long.startswith(short) and all(a == b for a, b in folders)


@functools.lru_cache(4096)
def parse(name: str) -> PhotoName:
    folded = unicodedata.normalize("NFC", name).casefold().replace("\\", "/")
    *folders, file = [part for part in folded.split("/") if part not in ("", ".", "..")] or [""]
    stem = _EXTENSIONS.sub("", file)
    return PhotoName(tuple(split_of_folder(x) or x for x in folders), stem, file[len(stem) :])


def _parse_loosely(name: str) -> PhotoName:
    """Without what tools change: an upload's prefix, spaces and brackets, and an id's zeros."""
    parsed = parse(_UPLOAD.sub("", linked_path(name)))
    stem = re.sub(r"[^-\w.]", "", parsed.stem.strip().replace(" ", "_"))
    number = re.fullmatch(r"(?:coco_[a-z]+\d{4}_)?0*(0|[1-9]\d*)(?:\.0)?", stem)
    return parsed._replace(stem=number[1] if number else stem or parsed.stem)


class NameIndex(Generic[T]):
    """Things under their photos' names, to be found by another spelling of the name.

    >>> index = NameIndex([("pets/Dog 1.jpg", "dog"), ("000041.jpg", "cat")])
    >>> index.fits("dog 1"), index.fits("8f3a2b1c-Dog_1.jpg"), index.fits("41"), index.fits("4")
    (['dog'], ['dog'], ['cat'], [])
    """

    def __init__(self, named: Iterable[tuple[str, T]]) -> None:
        self._named = list(named)
        self._by_stem = functools.cache(self._index)

    def fits(self, name: str) -> list[T]:
        for read in (parse, _parse_loosely):
            wanted = read(name)
            if namesakes := self._by_stem(read).get(wanted.stem):
                return [thing for other, thing in namesakes if wanted.agrees_with(other)]
        return []

    def _index(self, read: Callable[[str], PhotoName]) -> dict[str, list[tuple[PhotoName, T]]]:
        index: dict[str, list[tuple[PhotoName, T]]] = {}
        for name, thing in self._named:
            parsed = read(name)
            index.setdefault(parsed.stem, []).append((parsed, thing))
        return index
