"""The page on which captions are read and corrected, for `caption --html` and for the app."""

import html
import io
import json
from pathlib import Path
from typing import Any

from PIL import Image

from ...datasets.photos.preview import preview
from ..authors import COPY, MODEL, Entry
from ..table import CaptionTable
from ..viz import page, viewer

ASSETS = Path(__file__).with_name("review")
# A page loads in proportion to its bytes, so one of many photos holds smaller copies.
MANY_PHOTOS, SMALL_PHOTO = 200, (320, 320)


def card_html(photo: str, name: str, entry: Entry, table: CaptionTable, count: int = 1) -> str:
    """One of `count` photos, with its caption and the row that it has in a downloaded table."""
    seen, text, others = entry.seen, html.escape(entry.text), entry.seen.alternatives
    jpeg = seen.preview
    if count > MANY_PHOTOS:
        (image := Image.open(io.BytesIO(jpeg))).thumbnail(SMALL_PHOTO)
        jpeg = preview(image)
    best = "" if entry.author == MODEL else f'<bdi class="sat-own">{text}</bdi>'
    if entry.author == COPY:
        others = [seen, *others]
    else:  # the model has written the sentence, or has just read it
        best += viewer.sentence(seen, entry.doubtful)
    return (
        f'<figure class="sat-card" data-row="{_attribute(table.row_for_page(photo, entry))}">'
        f"{page.photo(jpeg, entry.text, viewer.OVERLAY)}<figcaption>"
        f'<p class="sat-name">{html.escape(name)}</p><p class="sat-best">{best}</p>'
        f"{viewer.tags(seen)}{viewer.others(others)}</figcaption></figure>"
    )


def review_html(table: CaptionTable, cards: list[str], problems: list[str]) -> bytes:
    """The script comes first, so that the page works while its photos still load."""
    facts = _attribute({"table": table.to_json(), "problems": problems})
    cards_html = f'<main class="sat-cards" data-facts="{facts}">{"".join(cards)}</main>'
    return page.document("Captions", f"<h1>Captions</h1>{page.assets(ASSETS)}{cards_html}")


def _attribute(value: Any) -> str:
    return html.escape(json.dumps(value))
