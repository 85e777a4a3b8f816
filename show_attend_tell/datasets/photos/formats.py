"""Opening a photo by its content, without changing any of Pillow's settings."""

import re
from typing import IO

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile

from ...support.errors import InputError

MAX_PIXELS = 250_000_000  # the largest phone sensors have 200 million
RAW = r"\.(?:cr[23]|nef|arw|dng|orf|raf|rw2|pef)"
# Not every format that Pillow knows: some, such as EPS, are programs.
_SIGNATURES = {
    "JPEG": rb"\xff\xd8\xff",
    "PNG": rb"\x89PNG",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"RIFF....WEBP",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    "BMP": rb"BM.{13}\0\0\0",
    "PPM": rb"P[1-6f]\s+[#\d]",
    "AVIF": rb"....ftyp(....){,12}avi[fs]",
    "HEIF": rb"....ftyp(he[iv]|m[is]f1)",
}

# The primaries and the transfer curve, in PNG's cICP chunk or in AVIF's first colr box.
_COLOUR_CODES = {
    "PNG": re.compile(rb".*?\0\0\0\x04cICP(.)(.)", re.DOTALL),
    "AVIF": re.compile(rb"(?>.*?colr)nclx\0(.)\0(.)", re.DOTALL),
}
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # any that ends the pixels' data


def head_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    head = file.read(65536)
    file.seek(0)
    return head


def format_of(head: bytes) -> str | None:
    return next((name for name, x in _SIGNATURES.items() if re.match(x, head, re.DOTALL)), None)


def open_image(file: IO[bytes]) -> Image.Image:
    """Only the header is read. The caller checks the size, before any pixel is decoded."""
    kind = format_of(head := head_of(file))
    if not kind:
        raise InputError(
            f"not an image in a known format ({', '.join(_SIGNATURES)})"
            if head
            else "the file is empty"
        )
    if kind == "HEIF":
        try:
            from pillow_heif import HeifImageFile
        except ImportError:
            raise InputError(
                "HEIC needs the pillow-heif package: pip install pillow-heif"
            ) from None
        return HeifImageFile(file)
    # `Image.open` holds a file to Pillow's limit on pixels, which is below what cameras produce.
    opener = {"JPEG": JpegImageFile, "PNG": PngImageFile}.get(kind)
    image = opener(file) if opener else Image.open(file, formats=[kind])
    if kind in _COLOUR_CODES and (codes := _COLOUR_CODES[kind].match(head)):
        # Pillow leaves these out. This is where pillow-heif puts them.
        primaries, transfer = map(ord, codes.groups())
        image.info["nclx_profile"] = {
            "color_primaries": primaries,
            "transfer_characteristics": transfer,
        }
    return image


def mended(file: IO[bytes]) -> bytes | None:
    """For a second try at a file that Pillow gave up on, if its pixels may be whole."""
    kind = format_of(head_of(file))
    if kind == "PNG":
        # Editors pack megabytes of history into one chunk, which is more than Pillow will unpack.
        chunks = [file.read(8)]
        while header := file.read(8):
            body = file.read(int.from_bytes(header[:4]) + 4)
            if header[4:] not in (b"iTXt", b"zTXt"):
                chunks += header, body
        return b"".join(chunks)
    if kind == "JPEG" and not JpegImageFile(file).info.get("progressive"):
        # Phones write panoramas with no end marker, and then a clip that stops the decoder. No
        # marker is added, since the decoder would then fill a cut-off photo with grey.
        pixels_start = file.tell()
        file.seek(0)
        header = file.read(pixels_start)
        return header + _JPEG_MARKER.split(file.read(), 1)[0] + bytes(8)  # it reads ahead
    return None
