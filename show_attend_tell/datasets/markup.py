"""Captions that are written in HTML, as a shop's descriptions are."""

import re
from html import unescape

from bs4 import BeautifulSoup

_BLOCKS = "p|br|div|ul|ol|li|dl|dt|dd|h[1-6]|hr|table|tr|td|th|blockquote|section"
_BLOCK_TAG = re.compile(rf"(?i)</?(?:{_BLOCKS})\b")
# An inline tag counts only where it is closed, since "<b>" alone may be a model's own token.
_TAG = re.compile(rf"(?i)<(?:(?:{_BLOCKS}|img|meta)\b|/[a-z]|!--)[^<>]*>")
_ENTITY = re.compile(r"&(?:[A-Za-z]\w{1,30}|#\d{1,7}|#x[\da-fA-F]{1,6});")


def without_html(caption: str) -> str:
    """The text as a browser shows it. A caption with no HTML is unchanged.

    >>> without_html("<p>A <b>red</b> &amp; white cup</p><p>On a tray</p>"), without_html("1 <b>")
    ('A red & white cup On a tray', '1 <b>')
    """
    if not _TAG.search(caption):
        return _ENTITY.sub(lambda entity: unescape(entity[0]), caption).strip()
    page = BeautifulSoup(_BLOCK_TAG.sub(r" \g<0>", caption.replace("<![", "<!")), "html.parser")
    return " ".join(page.get_text().split())
