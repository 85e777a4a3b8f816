"""The description in an XMP sidecar, as digiKam, darktable, Immich and Lightroom write them."""

import re
from pathlib import Path

from lxml import etree

from ...support.errors import InputError
from .text import read_bytes

MAX_XMP_BYTES = 50_000_000  # a long history with masks takes a few million
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "dc": "http://purl.org/dc/elements/1.1/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
}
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


def read_description(path: Path) -> str | None:
    return description_in(parse_xmp(read_bytes(path, MAX_XMP_BYTES), path))


def parse_xmp(content: bytes, path: Path) -> etree._Element:
    try:
        root = etree.fromstring(content, etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{path}: this is not plain XMP ({error.msg})") from None
    if root.getroottree().docinfo.doctype:
        raise InputError(f"{path}: this is not plain XMP, since it has a DTD")
    return root


def description_in(root: etree._Element) -> str | None:
    texts = values_in(root, "dc:description") + values_in(root, "tiff:ImageDescription")
    return next((text for text in texts if not STOCK_TEXT.fullmatch(text)), None)


def values_in(root: etree._Element, name: str, namespaces: dict = NAMESPACES) -> list[str]:
    """A list's items, or a text in each language, the default first.

    Only the photo's own: a face or a placed picture has its description further in.
    """
    found = root.xpath(f"//rdf:RDF/*/@{name} | //rdf:RDF/*/{name}//text()", namespaces=namespaces)
    found.sort(key=lambda text: "x-default" not in text.getparent().values())
    return [text.strip() for text in found if text.strip()]
