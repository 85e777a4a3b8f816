"""`caption --xmp`: dog.jpg.xmp, the sidecar that digiKam, darktable and Immich read."""

import contextlib
from collections.abc import Callable, Iterable
from pathlib import Path

from ..datasets.cells import is_sentence
from ..datasets.corrections import checksum
from ..datasets.photos.reading import SUFFIXES
from ..datasets.readers.xmp import STOCK_TEXT
from ..support.errors import InputError
from ..support.user_files import TEXT, UserFile
from .authors import MODEL, PERSON, Entry, Found, as_sentence, looks_like_the_model
from .embedded import CAPTION, DESCRIPTION, PACKET, read_tags, texts_of
from .xmp_packet import Packet

ALT_TEXT = "Iptc4xmpCore:AltTextAccessibility"
KEYWORDS = "dc:subject"
KEYWORD_PATHS = "lr:hierarchicalSubject"
DIGIKAM_TAGS = "digiKam:TagsList"
STAMP = "sat:Stamp"

# Where else a photo may hold its caption, by ExifTool's names.
CAPTIONS = f"{CAPTION} XMP-dc:Description IFD0:XPComment PNG:Description"
COMMENT, CAMERA = "ExifIFD:UserComment", "IFD0:Model"
# A library prefers the sidecar to the photo, so the sidecar must repeat these.
REPEATED = {
    KEYWORDS: "MWG:Keywords IPTC:Keywords IFD0:XPKeywords",
    "dc:creator": "MWG:Creator IFD0:XPAuthor PNG:Author",
    "dc:rights": "MWG:Copyright PNG:Copyright",
    "dc:title": "XMP-dc:Title IPTC:ObjectName IFD0:XPTitle PNG:Title",
    "xmp:Rating": "MWG:Rating IFD0:Rating",
    "photoshop:Headline": "IPTC:Headline",
    "photoshop:Credit": "IPTC:Credit",
    "photoshop:City": "MWG:City",
    "photoshop:State": "MWG:State",
    "photoshop:Country": "MWG:Country",
    "Iptc4xmpCore:Location": "MWG:Location",
}
# Every camera has its own ending for a raw file, so a namesake with any other is taken for one.
_NOT_RAW = {*SUFFIXES, ".xmp", ".txt", ".caption", ".json", ".aae", ".mov", ".mp4"}
_ALL_REPEATED = " ".join(REPEATED.values())


class XmpSidecars:
    def __init__(self, photos: Iterable[str], namesakes: Callable[[Path], list[Path]]) -> None:
        names = f"{DESCRIPTION} {PACKET} {CAPTIONS} {COMMENT} {CAMERA} {_ALL_REPEATED}"
        self._tags = read_tags(photos, names.split())
        self._namesakes = namesakes

    def path_for(self, photo: str) -> Path:
        return Path(f"{photo}.xmp")

    def find(self, photo: str) -> Found | None:
        """What a library would show."""
        if not (path := self.path_for(photo)).exists():
            return self.find_in_other_sidecar(photo) or self.find_inside(photo)
        return _found(Packet(path), hides=bool(self._values(photo, _ALL_REPEATED)))

    def find_in_other_sidecar(self, photo: str) -> Found | None:
        other = self._other_sidecar(Path(photo))
        return _found(other) if other else None

    def find_inside(self, photo: str) -> Found | None:
        packet = self._packet_inside(photo)
        texts = [
            *self._values(photo, DESCRIPTION),
            packet.description(),
            *self._values(photo, CAPTIONS),
            *filter(is_sentence, self._values(photo, COMMENT)),
        ]
        for text in texts:
            if not STOCK_TEXT.fullmatch(text) and text not in self._values(photo, CAMERA):
                # An export has its sidecar's stamp, and any sidecar is newer than it.
                stamp = packet.value(STAMP)
                return Found(text, Path(photo), stamp if checksum(text) in stamp else PERSON, 0)
        return None

    def add(self, photo: str, entry: Entry, before: Found | None) -> Path | None:
        if Path(photo).absolute() not in self._tags:
            raise InputError(f"ExifTool could not read {photo}, and a sidecar might hide its data")
        file = UserFile(self.path_for(photo), TEXT)
        old = file.read()
        if self.find(photo) != before:
            return None
        packet = Packet(file.path, old) if old.strip() else self._other_sidecar(Path(photo))
        packet = packet or self._packet_inside(photo)
        stamp = _stamp(packet)
        if not packet.value(STAMP):  # later on, what the sidecar lacks was taken out on purpose
            self._repeat(photo, packet, also_keywords=not old or stamp != PERSON)
        if entry.author == MODEL:
            entry = entry._replace(text=as_sentence(entry.text))
        if entry.author == MODEL or not packet.value(STAMP):
            _add_keywords(packet, [name for name, _ in entry.seen.tags])
        packet.put("dc:description", [entry.text])
        alt_text = packet.value(ALT_TEXT)
        if not alt_text or stamp.partition(" ")[2].startswith(checksum(alt_text)):
            packet.put(ALT_TEXT, [entry.text])
        packet.put(STAMP, [entry.stamp])
        return file.path if file.replace(old, packet.content(), photo) else None

    def _values(self, photo: str, names: str) -> list[str]:
        tags = self._tags.get(Path(photo).absolute(), {})
        return [text for name in names.split() for text in texts_of(tags.get(name))]

    def _packet_inside(self, photo: str) -> Packet:
        packet = Packet(Path(photo), b"")
        with contextlib.suppress(InputError):  # ExifTool has saved what it could of a damaged one
            packet = Packet(Path(photo), "".join(self._values(photo, PACKET)).encode())
        packet.drop_applied_edits()
        return packet

    def _other_sidecar(self, photo: Path) -> Packet | None:
        """Such as Lightroom's dog.xmp, unless that belongs to dog.CR3."""
        if (capitals := Path(f"{photo}.XMP")).exists():
            return Packet(capitals)
        namesakes = [x for x in self._namesakes(photo) if x != photo]
        for packet in (Packet(x) for x in namesakes if x.suffix.lower() == ".xmp"):
            named = packet.value("photoshop:SidecarForExtension") or packet.value("crs:RawFileName")
            has_twin = any(x.suffix.lower() not in _NOT_RAW for x in namesakes)
            if named.lower().endswith(photo.suffix[1:].lower()) if named else not has_twin:
                return packet
        return None

    def _repeat(self, photo: str, packet: Packet, also_keywords: bool) -> None:
        for name, sources in REPEATED.items():
            values = self._values(photo, sources)
            if name == KEYWORDS and (also_keywords or not packet.values(name)):
                _add_keywords(packet, [x.strip() for text in values for x in text.split(";")])
            elif values and not packet.values(name):
                packet.put(name, values)


def _found(packet: Packet, hides: bool = False) -> Found | None:
    if not (text := packet.description()):
        return None
    stamp = _stamp(packet)
    needs_mending = hides and stamp not in (PERSON, packet.value(STAMP))
    return Found(text, packet.path, stamp, packet.path.stat().st_mtime, needs_mending)


def _stamp(packet: Packet) -> str:
    """Sidecars from before there were stamps have the model's words twice, and repeat nothing."""
    text = packet.value(ALT_TEXT)
    is_ours = text == packet.description() and looks_like_the_model(text)
    return packet.value(STAMP) or (f"{MODEL} {checksum(text)}" if is_ours else PERSON)


def _add_keywords(packet: Packet, keywords: list[str]) -> None:
    """Immich does not read dc:subject, and darktable does only if there are no keyword paths."""
    flat = packet.values(KEYWORDS)
    if new := [x for x in keywords if x and x.casefold() not in map(str.casefold, flat)]:
        packet.put(KEYWORDS, flat + new)
        packet.put(KEYWORD_PATHS, (packet.values(KEYWORD_PATHS) or flat) + new)
        if tags := packet.values(DIGIKAM_TAGS):  # where this list is there, Immich reads no other
            packet.put(DIGIKAM_TAGS, tags + new)
