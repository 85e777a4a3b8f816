"""The page's answer, as HTML: the viewer's cards, messages, and a table to download."""

import html
from collections.abc import Iterable
from typing import NamedTuple

from ..outputs.store import Entry
from ..outputs.table import new_table
from ..outputs.viz import page, viewer
from ..outputs.viz.shown import Shown
from ..support.errors import InputError

NOTHING_YET = '<p class="sat-empty">The caption will appear here.</p>'


class Upload(NamedTuple):
    name: str  # as the user knows it
    path: str


def results_html(results: Iterable[tuple[Upload, Shown | InputError]], note: str = "") -> str:
    parts, captions = [], []
    for upload, result in results:
        if isinstance(result, InputError):
            parts.append(message_html(str(result).replace(upload.path, upload.name)))
        else:
            captions.append((upload.name, result))
    if not captions:
        return "".join(dict.fromkeys(parts))
    if unknown := captions[0][1].unknown_words:
        parts.append(message_html(f"The model does not know these words: {', '.join(unknown)}"))
    if len(captions) > 1:
        parts.append(_summary(captions))
    cards = (viewer.card_html(viewer.Card(x, note=note, name=name)) for name, x in captions)
    parts.append(f'<p class="sat-hint">{viewer.HINT}</p>')
    return f'{"".join(parts)}<div class="sat-cards">{"".join(cards)}</div>'


def message_html(text: str) -> str:
    return f'<p class="sat-message" role="alert">{html.escape(text)}</p>'


def _summary(captions: list[tuple[str, Shown]]) -> str:
    """The table lies in the link itself, so no file of it is left on the server."""
    table = new_table(
        (name, Entry(x.text, x.confidence, x.doubtful, x.agreement, x.tags)) for name, x in captions
    )
    doubtful = sum(bool(caption.doubtful) for _, caption in captions)
    count = f"{len(captions)} captions" + (f", {doubtful} of them doubtful" if doubtful else "")
    return (
        f'<p class="sat-summary">{count}<a download="captions.csv" '
        f'href="data:text/csv;base64,{page.encoded(table)}">Download the table</a></p>'
    )
