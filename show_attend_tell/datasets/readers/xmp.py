"""The description in an XMP sidecar, as digiKam, darktable, Immich and Lightroom write them."""

import re
from itertools import filterfalse
from pathlib import Path

from lxml import etree

from ...support.errors import InputError
from .text import read_bytes

MAX_XMP_BYTES = 50_000_000  # a long history with masks takes a few million
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "Iptc4xmpCore": "http://iptc.org/std/Iptc4xmpCore/1.0/xmlns/",
    "lr": "http://ns.adobe.com/lightroom/1.0/",
    "digiKam": "http://www.digikam.org/ns/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
    "crs": "http://ns.adobe.com/camera-raw-settings/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "sat": "urn:show-attend-tell:1/",  # the number is the stamp's format version
}
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="{NAMESPACES["rdf"]}"/>
</x:xmpmeta>"""
# What cameras, phones and editors put into every file.
STOCK_TEXT = re.compile(
    r"""(?xi) [\s!-/?]* | <[a-z][^<>]*>
    | (?-i:([A-Z]+\ ){0,2}(Digital\ (Still\ )?Camera|DIGITAL\ CAMERA))
    | samsung\ camera\ pictures
    | sony\ dsc | samsung(\ csc)? | ge | (back|front)\ camera | exif_?jpe?g\w* | dcim[/\\\d]\S*
    | (img|dscn?|dji|pict|imag)_?\d+\S* | \S+\.(jpe?g|png) | my\ beautiful\ picture
    | default | untitled | (binary|user)\ comments? | applemark
    | (created\ with\ (the\ )?gimp | processed\ with\ vsco | lead\ technologies | maker:).*
    | (?-i:dav|cof|sdr|mde|hdr|btf|btr|bty|edf|mmexport\d+|nor|ozedf|oznor|ptr|rbt|rpt|smart)
    | (\s*+[\w -]+[:=]\ ?[-\d(][^;]*;){3}[\s\S]*"""
)


class Xmp:
    """The file at `path`, or the `content` that came from it. Properties go by "dc:subject"."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        self.path = path
        content = read_bytes(path, MAX_XMP_BYTES) if content is None else content
        parser = etree.XMLParser(resolve_entities=False)
        try:
            self._tree = etree.XML(content if content.strip() else _EMPTY, parser).getroottree()
        except etree.XMLSyntaxError as error:
            raise InputError(f"{path}: this is not plain XMP ({error.msg})") from None
        if self._tree.docinfo.doctype:
            raise InputError(f"{path}: this is not plain XMP, since it has a DTD")
        if not self._find("//rdf:RDF"):
            raise InputError(f"{path}: this is not plain XMP, since it has no rdf:RDF")

    def description(self) -> str:
        texts = self.values("dc:description") + self.values("tiff:ImageDescription")
        return next(filterfalse(STOCK_TEXT.fullmatch, texts), "")

    def values(self, name: str) -> list[str]:
        """A list's items, or a text in each language, the default first.

        Only the photo's own: a face or a placed picture has its description further in.
        """
        found = self._find(f"//rdf:RDF/*/@{name} | //rdf:RDF/*/{name}//text()")
        found.sort(key=lambda text: "x-default" not in text.getparent().values())
        return [text.strip() for text in found if text.strip()]

    def _find(self, path: str) -> list:
        return self._tree.xpath(path, namespaces=NAMESPACES)
