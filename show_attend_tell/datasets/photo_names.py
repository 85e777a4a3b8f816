"""Photos' names as files spell them, and which of them mean the same photo."""

import re
from collections.abc import Iterable
from functools import lru_cache
from operator import eq
from typing import Generic, NamedTuple, TypeVar
from unicodedata import normalize
from urllib.parse import unquote

from .grouping import grouped
from .names import split_of_folder
from .photos.formats import RAW
from .photos.reading import SUFFIXES

T = TypeVar("T")

EXTENSION = rf"\.(?:{'|'.join(suffix[1:] for suffix in SUFFIXES)})"
# Flickr's files number a photo's captions, "dog.jpg#0", and Flickr8k has one "dog.jpg.1#0".
PHOTO_ENDING = rf"{EXTENSION}(?:\.\d+)?(?:[#?][^\s,;|]*)?"
_PHOTO_NAME = re.compile(rf"(?i){PHOTO_ENDING}\s*$")
MENTIONS_PHOTO = re.compile(rf"(?i){EXTENSION}\b")
VIDEO_OR_RAW = rf"(?:\.(?:mp4|m4v|mov|avi|mkv|webm|mts|3gp|mpg|wmv)|{RAW})"
_NO_PHOTO = rf"{VIDEO_OR_RAW}|\.(?:mp3|m4a|wav|xmp|aae|json|txt|csv|pdf|psd|svg)"
_OTHER_FILE = re.compile(rf"(?i)\w\)?(?:{_NO_PHOTO})$")
ID = r"(?=[^\d\s]*\d)[\w./\\-]{,300}\w(?:#[\w#]+)?"
_STEP = re.compile(r"\.*[^./\\][^/\\]*")  # of a path, apart from "." and ".."
_EXTENSIONS = re.compile(rf"(?:{EXTENSION}){{1,2}}$")  # converters write "dog.jpg.webp"
_LINK = re.compile(r"(?:file://|.*/data/local-files/\?d=|(?=/data/upload/|.*://))([^?]*)")
_UPLOAD = re.compile(r"^(?:.*/upload/\d+/|(?=\d*[a-f]))[0-9a-f]{8}-")  # Label Studio's prefix


def is_photo_name(cell: str) -> bool:
    return _PHOTO_NAME.search(cell[-300:]) is not None


def is_other_file(cell: str) -> bool:
    """Whether it names a video, a raw file or the like, which a library lists among its photos."""
    return _OTHER_FILE.search(cell[-10:]) is not None


def is_id(cell: str) -> bool:
    """Whether it could be a photo's name without the extension."""
    return re.fullmatch(ID, cell.strip()) is not None


def linked_path(name: str) -> str:
    """The path in a URL, or in a link of Label Studio's. Any other name stays as it is."""
    link = _LINK.match(name)
    return unquote(link[1], errors="surrogateescape") if link else name


class PhotoName(NamedTuple):
    """A path, whatever system, case and Unicode form it was written in."""

    folders: tuple[str, ...]  # `val` stands for `validation_images` too
    stem: str
    extension: str

    def agrees_with(self, other: "PhotoName") -> bool:
        """Whether two namesakes are alike. Either may lack folders or the extension."""
        alike = map(eq, reversed(self.folders), reversed(other.folders))
        short, long = sorted((self.extension, other.extension))
        return long.startswith(short) and all(alike)


@lru_cache(4096)
def parse(name: str) -> PhotoName:
    *folders, file = _STEP.findall(normalize("NFC", name).casefold()) or [""]
    stem = _EXTENSIONS.sub("", file)
    return PhotoName(tuple(split_of_folder(x) or x for x in folders), stem, file[len(stem) :])


@lru_cache(4096)
def _loosely(name: str) -> PhotoName:
    """Without what tools change: an upload's prefix, spaces and brackets, and an id's zeros."""
    parsed = parse(_UPLOAD.sub("", linked_path(name)))
    stem = re.sub(r"[^-\w.]", "", parsed.stem.strip().replace(" ", "_"))
    stem = re.sub(r"^(?:coco_[a-z]+\d{4}_)?0*(0|[1-9]\d*)(?:\.0)?$", r"\1", stem)
    return parsed._replace(stem=stem or parsed.stem)


class NameIndex(Generic[T]):
    """Things under their photos' names, to be found by another spelling of the name.

    >>> index = NameIndex([("pets/Dog 1.jpg", "dog"), ("000041.jpg", "cat")])
    >>> index.fits("dog 1"), index.fits("8f3a2b1c-Dog_1.jpg"), index.fits("41"), index.fits("4")
    (['dog'], ['dog'], ['cat'], [])
    """

    def __init__(self, named: Iterable[tuple[str, T]]) -> None:
        self._by_stem = grouped((_loosely(x).stem, (x, thing)) for x, thing in named)

    def fits(self, name: str) -> list[T]:
        """Those of just that stem if there are any, and else those that are spelled otherwise."""
        namesakes = self._by_stem.get(_loosely(name).stem, [])
        exact = [pair for pair in namesakes if parse(pair[0]).stem == parse(name).stem]
        read = parse if exact else _loosely
        return [thing for other, thing in exact or namesakes if read(name).agrees_with(read(other))]
