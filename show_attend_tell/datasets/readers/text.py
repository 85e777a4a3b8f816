"""A file's text, or its JSON, with errors that name the file and the cause."""

import codecs
import collections
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bs4 import UnicodeDammit

from ...support.errors import InputError
from ...support.progress import say
from ..table import MAX_NESTING, check_limit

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


class JsonValue(NamedTuple):
    line: int
    value: Any
    fault: str | None = None  # why this line of a JSON Lines file has no value


def read_head(path: Path) -> bytes:
    """The first bytes, which tell the format."""
    try:
        if path.exists() and not path.is_file():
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
    if content in (b"", codecs.BOM_UTF8, codecs.BOM_UTF16):  # which UnicodeDammit calls a failure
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
    values = list(json_values(path, read_text(path, encoding)))
    if not values:
        raise InputError(f"{path}: the file is empty")
    if len(values) > 1:
        raise InputError(f"{path}, line {values[1].line}: not valid JSON (more follows its end)")
    return values[0].value


def json_values(path: Path, text: str) -> Iterator[JsonValue]:
    """Each value of a JSON or JSON Lines file. After the first, a broken line is only a fault."""
    decoder = json.JSONDecoder(object_pairs_hook=_without_repeats, strict=False)
    position, start, line, broken = 0, 0, 1, 0
    while (blank := _BLANK.match(text, position)) and blank.end() < len(text):
        line, start = line + text.count("\n", start, blank.end()), blank.end()
        try:
            value, position = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            at = line if position else error.lineno
            fault = f"{path}, line {at}: not valid JSON ({error.msg})"
            broken += 1
            if not position or broken > MAX_BROKEN_LINES:
                raise InputError(fault) from None
            position = text.find("\n", start) + 1 or len(text)
            yield JsonValue(line, None, fault)
        except RecursionError:
            cause = f"the JSON is nested past the limit of {MAX_NESTING} levels"
            raise InputError(f"{path}, line {line}: {cause}") from None
        except ValueError as error:
            raise InputError(f"{path}, from line {line}: {error}") from None
        else:
            position += text[position : position + 1] == ","
            yield JsonValue(line, value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        [(key, _)] = collections.Counter(key for key, _ in pairs).most_common(1)
        raise ValueError(f"the key {key!r} is there twice. Put several values in a list")
    return record
