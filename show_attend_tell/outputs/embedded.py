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
from PIL import ExifTags, IptcImagePlugin

from ..datasets.photos.reading import open_photo
from ..support.errors import InputError
from ..support.progress import progress

Tags = dict[str, list[str]]  # by ExifTool's names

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
    for start in progress(range(0, len(paths), _PHOTOS_AT_ONCE), "Reading the photos' metadata"):
        # Only its standard input takes every name on Windows, but there a line is a name.
        some = list(map(bytes, paths[start : start + _PHOTOS_AT_ONCE]))
        broken = [path for path in some if re.search(rb"[\r\n]", path)]
        lines = b"\n".join(path for path in some if path not in broken)
        done = subprocess.run([*command, *broken, "-@", "-"], input=lines, capture_output=True)
        for record in json.loads(done.stdout or "[]", parse_int=str, parse_float=str, strict=False):
            path = Path(os.fsdecode(_bytes(record.pop("SourceFile"))))
            found[path] = {name: _texts(value) for name, value in record.items()}
    return found


def _captions(path: Path) -> Tags:
    tags: Tags = {}
    # Reading the pixels will name whatever is wrong with the file.
    with contextlib.suppress(Exception), open_photo(path) as image:
        exif = image.getexif().get(ExifTags.Base.ImageDescription, "")
        tags[DESCRIPTION] = _texts(exif.encode("latin-1"))  # as Pillow decoded it
        tags[PACKET] = _texts(image.info.get("xmp", b""))
        iptc = IptcImagePlugin.getiptcinfo(image) or {}  # type: ignore[arg-type]
        tags[CAPTION] = _texts(iptc.get((2, 120), b""))
    return tags


def _texts(value: Any) -> list[str]:
    return [
        UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
        for item in (value if isinstance(value, list) else [value])
        if (content := _bytes(item).rstrip(b"\0").strip())
    ]


def _bytes(value: Any) -> bytes:
    """ExifTool gives what is not UTF-8 in base64."""
    if isinstance(value, bytes):
        return value
    text = str(value)
    return base64.b64decode(text[7:]) if text.startswith("base64:") else text.encode()
