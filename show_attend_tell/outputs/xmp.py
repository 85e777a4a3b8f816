"""`caption --xmp`: dog.jpg.xmp, the sidecar that digiKam, darktable and Immich read."""

import contextlib
from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from ..datasets.photos.reading import check_file
from ..support.errors import InputError
from ..support.user_files import TEXT, UserFile, distinct
from .store import Entry
from .xmp_packet import EMPTY, NotXmpError, Packet

MIN_KEYWORD_PROBABILITY = 0.2

DESCRIPTION = "dc:description"
ALT_TEXT = "Iptc4xmpCore:AltTextAccessibility"
KEYWORDS = "dc:subject"
KEYWORD_PATHS = "lr:hierarchicalSubject"
DIGIKAM_TAGS = "digiKam:TagsList"


class XmpSidecars:
    def __init__(self, photos: Iterable[str], overwrite: bool) -> None:
        self._overwrite = overwrite
        self._before: dict[str, tuple[list[str], list[str]]] = {}
        for photo in photos:
            with contextlib.suppress(InputError):  # `add` says it, and the other photos go on
                self._before[photo] = _texts(_packet(photo, _sidecar(photo).read()))

    def caption_of(self, photo: str) -> str | None:
        descriptions, _ = self._before.get(photo, ([], []))
        return descriptions[0] if descriptions else None

    def files_for(self, photos: Iterable[str]) -> list[UserFile]:
        return distinct(map(_sidecar, photos))

    def add(self, photo: str, entry: Entry) -> Path | None:
        def with_entry(content: bytes) -> bytes:
            packet = _packet(photo, content)
            if _texts(packet) != self._before.get(photo):
                return content
            packet.set_text(DESCRIPTION, entry.caption)
            if self._overwrite or not packet.values(ALT_TEXT):
                packet.set_text(ALT_TEXT, entry.caption)
            _add_keywords(packet, [name for name, p in entry.tags if p >= MIN_KEYWORD_PROBABILITY])
            return packet.content()

        file = _sidecar(photo)
        file.update(with_entry)
        descriptions, _ = _texts(_packet(photo, file.read()))
        return file.path if entry.caption in descriptions else None

    def save(self) -> None:
        """Each file is whole once it is added."""


def _sidecar(photo: str) -> UserFile:
    return UserFile(Path(f"{photo}.xmp"), TEXT)


def _texts(packet: Packet) -> tuple[list[str], list[str]]:
    return packet.values(DESCRIPTION), packet.values(ALT_TEXT)


def _packet(photo: str, sidecar: bytes) -> Packet:
    """A new sidecar hides Lightroom's dog.xmp and the photo's own XMP, so it starts from those."""
    lightroom = UserFile(Path(photo).with_suffix(".xmp"), TEXT)
    for file, content in (_sidecar(photo), sidecar), (lightroom, lightroom.read()):
        if content.strip():
            try:
                return Packet(content)
            except NotXmpError as error:
                raise InputError(f"{file.path} is not XMP, and is left as it is: {error}") from None
    with contextlib.suppress(Exception):  # whatever Pillow makes of a photo that it cannot read
        check_file(Path(photo))
        with Image.open(photo) as image:
            return Packet(image.info["xmp"].rstrip(b"\0"))
    return Packet(EMPTY)


def _add_keywords(packet: Packet, keywords: list[str]) -> None:
    """Immich does not read dc:subject, and darktable does only if there are no keyword paths."""
    if not keywords:
        return
    flat = [] if packet.values(KEYWORD_PATHS) else packet.values(KEYWORDS)
    packet.add_items(KEYWORDS, keywords)
    packet.add_items(KEYWORD_PATHS, flat + keywords)
    if packet.values(DIGIKAM_TAGS):  # where this list is there, Immich reads no other
        packet.add_items(DIGIKAM_TAGS, keywords)
