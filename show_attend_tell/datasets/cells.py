"""What a cell holds: captions, photos, or a list of either."""

import ast
import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

from .grouping import grouped
from .names import ANSWERERS, ASKERS, LANGUAGES, REJECTED, plain_name
from .text.scripts import count_characters, space_characters

MAX_PRINTED_LIST = 200_000  # characters

_FORMULA = re.compile(r"'*[=+\-@\t\r\n]")
_PRINTED = re.compile(
    r"""(?s)\s*(?:array\()?([\[({][\s\[{]*(?:['"\]]|u'|np\.).*?)(?:,\s*dtype=.*)?"""
)
_STRING = r"""(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")"""
_ITEM = re.compile(rf"(?:np\.str_\(({_STRING})\)|({_STRING}))\s*([,:]?)")
_TAG = re.compile(r"#(?<=..)[\w#-]*$")  # as in "dog.jpg#0"
_LINK_GAP = re.compile(r", +(?=https?://)")  # as in WooCommerce's list of a product's photos


class NamedPhoto(NamedTuple):
    name: str
    folder: str = ""  # if its reader knows where it lies, as for an embedded photo


def escape_cell(text: str) -> str:
    """A cell that a spreadsheet keeps as text, and never runs as a formula.

    >>> escape_cell("=1+1"), unescape_cell("'=1+1"), escape_cell("'tis a dog")
    ("'=1+1", '=1+1', "'tis a dog")
    """
    return f"'{text}" if _FORMULA.match(text) else text


def unescape_cell(text: str) -> str:
    return text.removeprefix("'") if _FORMULA.match(text) else text


def texts_in(cell: Any) -> list[str]:
    """Cameras pad a text with NULs, and exiftool writes "-" for one that is absent."""
    if type(cell) is list:
        return [text for item in cell for text in texts_in(item)]
    text = cell.strip("\0").strip() if type(cell) is str else ""
    return [] if text in ("", "-") else [text]


def photos_in(cell: Any) -> list[NamedPhoto]:
    """A whole number is a name too."""
    if type(cell) is list:
        return [photo for item in cell for photo in photos_in(item)]
    if type(cell) is NamedPhoto:
        return [cell]
    texts = texts_in(str(cell) if type(cell) is int else cell)
    return [NamedPhoto(_TAG.sub("", name)) for text in texts for name in _LINK_GAP.split(text)]


def is_rejected(record: dict) -> bool:
    """Whether a record has a flag that its caption is not to be used, as VizWiz's have."""
    flags = (record[key] for key in record if plain_name(str(key)) in REJECTED)
    return any(str(flag).strip().lower() in ("true", "1", "1.0", "yes") for flag in flags)


def has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def is_sentence(text: str) -> bool:
    """Three words or more, which are neither a list of tags nor a name among numbers.

    >>> [is_sentence(x) for x in ("A dog runs", "sea lion", "day, no humans, sky", "car 0 1 2")]
    [True, False, False, False]
    """
    text = text[:500]
    surplus = count_characters(text) / 2  # about two of these make a word
    pieces = space_characters(text).split()
    words = sum(map(has_letters, pieces)) - surplus
    tags = len(re.split("[,;|，、]", text))
    return words > 2 and words > (len(pieces) - surplus) / 2 and (tags < 3 or words > 2 * tags)


def opened(cell: Any) -> Any:
    """A printed list as a list, with no rejected items, and apart by language or speaker."""
    if type(cell) is float and cell.is_integer():  # Excel and pandas keep an id as a float
        return int(cell)
    cell = printed_value(cell) if type(cell) is str else cell
    if type(cell) not in (list, tuple):
        return cell
    items = [opened(item) for item in cell if not (type(item) is dict and is_rejected(item))]
    if not (speaker := _speaker(items)):
        return items
    return grouped(
        (str(item.get(speaker)), {x: item[x] for x in item if x != speaker}) for item in items
    )


def _speaker(items: list) -> Any:
    """The field that tells a list's records apart by language, or as the sides of a chat."""
    for key in items[0] if set(map(type, items)) == {dict} else ():
        first, last = (str(item.get(key)).lower() for item in (items[0], items[-1]))
        if key in (*LANGUAGES, "role", "from") or (first in ASKERS and last in ANSWERERS):
            return key
    return None


def printed_value(text: str) -> Any:
    """The list or record that JSON, Python or NumPy printed as `text`, or else the text.

    >>> printed_value("['A dog.' 'A pet.']"), printed_value("[sic] A dog")
    (['A dog.', 'A pet.'], '[sic] A dog')
    """
    if len(text) < MAX_PRINTED_LIST and (printed := _PRINTED.fullmatch(text)):
        with suppress(ValueError):
            return json.loads(text)
        # NumPy prints no commas, and Python would read its strings as one.
        literal = _ITEM.sub(lambda item: (item[1] or item[2]) + (item[3] or ","), printed[1])
        with suppress(ValueError, SyntaxError, TypeError, MemoryError):
            return ast.literal_eval(literal)
    return text
