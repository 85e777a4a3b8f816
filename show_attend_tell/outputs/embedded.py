"""What people have written inside their photos, in EXIF, IPTC and XMP."""

import base64
import contextlib
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit
from more_itertools import always_iterable, chunked
from PIL import ExifTags, IptcImagePlugin

from ..datasets.photos.reading import open_photo
from ..support.errors import InputError
from ..support.progress import progress

Tags = dict[str, Any]  # by ExifTool's names. `texts_of` reads a value

# MWG's tags reconcile the three standards, by the Metadata Working Group's rules.
DESCRIPTION, CAPTION, PACKET = "MWG:Description", "IPTC:Caption-Abstract", "XMP:XMP"
_OPTIONS = "-use MWG -json -binary -G1 -charset filename=utf8 -charset iptc=utf8"
_PHOTOS_AT_ONCE = 200


def require_exiftool() -> None:
    if not shutil.which("exiftool"):
        raise InputError(
            "--xmp needs ExifTool, so that a sidecar hides nothing that its photo holds. Install "
            "it with `apt install libimage-exiftool-perl`, `brew install exiftool` or "
            "`winget install OliverBetz.ExifTool`, or from exiftool.org."
        )


def read_tags(photos: Iterable[str], names: list[str]) -> dict[Path, Tags]:
    """By each photo's absolute path. Without ExifTool, it gives only the usual captions."""
    paths = [Path(photo).absolute() for photo in photos if os.path.isfile(photo)]
    if not (program := shutil.which("exiftool")):
        return {path: _captions(path) for path in paths}
    command = [program, "-config", "", *_OPTIONS.split(), *(f"-{name}" for name in names)]
    found = {}
    batches = list(chunked(map(bytes, paths), _PHOTOS_AT_ONCE))
    for some in progress(batches, "Reading the photos' metadata"):
        # Only its standard input takes every name on Windows, but there a line is a name.
        broken = [path for path in some if re.search(rb"[\r\n]", path)]
        lines = b"\n".join(path for path in some if path not in broken)
        done = subprocess.run([*command, *broken, "-@", "-"], input=lines, capture_output=True)
        for record in json.loads(done.stdout or "[]", parse_int=str, parse_float=str, strict=False):
            found[Path(os.fsdecode(_bytes(record["SourceFile"])))] = record
    return found


def _captions(path: Path) -> Tags:
    tags: Tags = {}
    # Reading the pixels will name whatever is wrong with the file.
    with contextlib.suppress(Exception), open_photo(path) as image:
        exif = image.getexif().get(ExifTags.Base.ImageDescription, "")
        tags[DESCRIPTION] = exif.encode("latin-1")  # as Pillow decoded it
        tags[PACKET] = image.info.get("xmp")
        iptc = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        tags[CAPTION] = iptc.get((2, 120))
    return tags


def texts_of(value: Any) -> list[str]:
    return [
        UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        for item in always_iterable(value)
        if (content := _bytes(item).rstrip(b"\0").strip())
    ]


def _bytes(value: Any) -> bytes:
    """ExifTool gives what is not UTF-8 in base64."""
    if isinstance(value, bytes):
        return value
    text = str(value)
    return base64.b64decode(text[7:]) if text.startswith("base64:") else text.encode()
