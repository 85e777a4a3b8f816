"""What a cell holds: captions, photos, or a list of either."""

import ast
import contextlib
import dataclasses
import functools
import json
import re
import warnings
from typing import Any

from .names import plain_name
from .photo_names import without_tag
from .text.scripts import count_characters, space_characters

MAX_PRINTED_LIST = 200_000  # characters

_FORMULA = re.compile(r"'*[=+\-@\t\r\n]")
_PRINTED = re.compile(
    r"""(?:array\()?([\[({][\s\[{]*(?:['"\]]|u'|np\.).*?)(?:,\s*dtype=.*)?""", re.S
)
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_ITEM = re.compile(rf"(?:np\.str_\(({_STRING})\)|({_STRING}))\s*([,:]?)")
_LINK_GAP = re.compile(r", +(?=https?://)")  # as in WooCommerce's list of a product's photos
_LETTER = re.compile(r"[^\W\d_]")


@dataclasses.dataclass(frozen=True, slots=True)
class NamedPhoto:
    name: str
    folder: str = ""  # if its reader knows where it lies, as for an embedded photo


def escape_cell(text: str) -> str:
    """A cell that a spreadsheet keeps as text, and never runs as a formula.

    >>> escape_cell("=1+1"), unescape_cell("'=1+1"), escape_cell("'tis a dog")
    ("'=1+1", '=1+1', "'tis a dog")
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def texts_in(cell: Any) -> list[str]:
    """Cameras pad a text with NULs, and exiftool writes "-" for one that is absent."""
    if isinstance(cell, list):
        return [text for item in cell for text in texts_in(item)]
    text = cell.strip("\0").strip() if isinstance(cell, str) else ""
    return [] if text in ("", "-") else [text]


def photos_in(cell: Any) -> list[NamedPhoto]:
    """A whole number is a name too."""
    if isinstance(cell, list):
        return [photo for item in cell for photo in photos_in(item)]
    if isinstance(cell, NamedPhoto):
        return [cell]
    if type(cell) is int or (isinstance(cell, float) and cell.is_integer()):
        return [NamedPhoto(str(int(cell)))]
    return [NamedPhoto(without_tag(x)) for text in texts_in(cell) for x in _LINK_GAP.split(text)]


@functools.lru_cache(4096)
def is_rejection(name: Any) -> bool:
    """Whether a field flags captions that are not to be used, as VizWiz's do."""
    return plain_name(str(name)) in ("isrejected", "isprecanned", "rejected", "precanned")


def is_true(cell: Any) -> bool:
    return str(cell).strip().lower() in ("true", "1", "1.0", "yes")


def has_letters(text: str) -> bool:
    return _LETTER.search(text) is not None


def is_sentence(text: str) -> bool:
    """Three words or more, which are neither a list of tags nor a name among numbers.

    >>> [is_sentence(x) for x in ("A dog runs", "sea lion", "day, no humans, sky", "car 0 1 2")]
    [True, False, False, False]
    """
    text = text[:500]
    surplus = count_characters(text) / 2  # about two of these make a word
    pieces = space_characters(text).split()
    words = sum(map(has_letters, pieces)) - surplus
    tags = len(re.findall("[,;|，、]", text)) + 1
    return words > 2 and words > (len(pieces) - surplus) / 2 and (tags < 3 or words > 2 * tags)


def printed_value(text: str) -> Any:
    """The list or record that JSON, Python or NumPy printed as `text`, or else the text.

    >>> printed_value("['A dog.' 'A pet.']"), printed_value("[sic] A dog")
    (['A dog.', 'A pet.'], '[sic] A dog')
    """
    printed = _PRINTED.fullmatch(text.strip()) if len(text) < MAX_PRINTED_LIST else None
    if printed is None:
        return text
    with contextlib.suppress(ValueError, RecursionError):
        return json.loads(text)
    # NumPy prints no commas, and Python would read its strings as one.
    literal = _ITEM.sub(lambda item: (item[1] or item[2]) + (item[3] or ","), printed[1])
    failures = (ValueError, SyntaxError, TypeError, MemoryError, RecursionError)
    with contextlib.suppress(*failures), warnings.catch_warnings(action="ignore"):
        return ast.literal_eval(literal)
    return text
