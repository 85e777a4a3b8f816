"""A file's text, or its JSON, with errors that name the file and the cause."""

import re
from codecs import BOM_UTF8, BOM_UTF16
from collections.abc import Iterator
from json import JSONDecodeError, JSONDecoder
from pathlib import Path
from stat import S_ISREG
from statistics import mode
from typing import Any

from bs4 import UnicodeDammit

from ...support.errors import InputError, check_limit
from ...support.progress import say

MAX_FILE_BYTES = 2 * 1024**3  # COCO's captions take 90 MB, and Karpathy's file 145 MB
MAX_SIDECAR_BYTES = 100_000  # a long description takes 5,000
MAX_BROKEN_LINES = 100

ARCHIVE = "an archive that was not unpacked. Unpack it first"
_NOT_TEXT = {
    rb"PK(\x03\x04|\x05\x06)|\x1f\x8b|BZh\d1AY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|.{257}ustar": ARCHIVE,
    rb"version https://git-lfs": "a Git LFS pointer, not the file itself. Run `git lfs pull`",
    rb"\xd0\xcf\x11\xe0": "an old or encrypted spreadsheet. Save it as .xlsx or CSV",
    rb"\xff\xd8\xff|\x89PNG": "a photo, not text",
}
_BLANK = re.compile(r"(?:\s+|(?://|#)[^\n]*)*+")
JSON_START = re.compile(_BLANK.pattern + r'(?:\{|\[\s*[\[{\]"])')


def read_head(path: Path) -> bytes:
    """The first bytes, which tell the format."""
    try:
        if not S_ISREG(path.stat().st_mode):
            raise InputError(f"{path}: not a regular file")
        with path.open("rb") as file:
            return file.read(4096)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_bytes(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    """Those of a file that should hold text."""
    head = read_head(path)
    for signature, kind in _NOT_TEXT.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"{path}: this is {kind}")
    check_limit(path.stat().st_size, limit, "bytes", f"{path}: it")
    return path.read_bytes()


def read_text(
    path: Path,
    encoding: str | None = None,
    remedy: str = "give --encoding",
    limit: int = MAX_FILE_BYTES,
) -> str:
    """The text, with "\\n" for every kind of line end. A guessed encoding is announced."""
    content = read_bytes(path, limit)
    if content in (b"", BOM_UTF8, BOM_UTF16):  # which UnicodeDammit calls a failure
        return ""
    decoded = UnicodeDammit(content, user_encodings=[encoding or "utf-8"])
    if decoded.tried_encodings[1:]:
        if encoding:
            raise InputError(f"{path}: --encoding {encoding} does not fit it")
        guess = decoded.original_encoding
        say(f"{path} is not UTF-8, and was read as {guess}. If that is wrong, {remedy}")
    # Files that were joined have a byte order mark in the middle; DOS ends a file with Ctrl-Z.
    text = str(decoded.unicode_markup).replace("\ufeff", "").rstrip("\0\x1a")
    # A few NULs may stand in a cell, as in a camera's serial number. A lost sector has 512.
    if "\0" in text[:4] or "\0" * 512 in text:
        raise InputError(
            f"{path}: it has NUL bytes, so it is damaged or not text. If it is utf-16-le, {remedy}"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_json(path: Path, encoding: str | None = None) -> Any:
    """The one JSON value that a file holds."""
    match list(json_values(path, read_text(path, encoding))):
        case [(_, value)]:
            return value
        case [_, (line, _), *_]:
            raise InputError(f"{path}, line {line}: not valid JSON (more follows its end)")
    raise InputError(f"{path}: the file is empty")


def json_values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each value of JSON or JSON Lines, with its line. After the first, a broken line is None."""
    decoder = JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    end, start, line, broken = 0, 0, 1, 0
    while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        line, start = line + text.count("\n", start, blank.end()), blank.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except JSONDecodeError as error:
            if not end or (broken := broken + 1) > MAX_BROKEN_LINES:
                cause = f"line {error.lineno}: not valid JSON ({error.msg})"
                raise InputError(f"{path}, {cause}") from None
            value, end = None, text.find("\n", start) + 1 or len(text)
        except RecursionError:
            raise InputError(f"{path}, from line {line}: it is nested too deeply") from None
        except ValueError as error:
            raise InputError(f"{path}, from line {line}: {error}") from None
        yield line, value
        end += text.startswith(",", end)


def _without_repeats(pairs: list[tuple]) -> dict:
    if len(record := dict(pairs)) < len(pairs):
        key = mode(key for key, _ in pairs)
        raise ValueError(f"the key {key!r} is there twice. Put several values in a list")
    return record
