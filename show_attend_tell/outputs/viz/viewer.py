"""The attention viewer: HTML that needs no network, for a file or for Jupyter."""

import html
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...support.files import PathLike
from . import page
from .shown import Shown

HINT = "Point at, tap or tab to a word to see where the model looked, and its box."
OVERLAY = (
    '<canvas aria-hidden="true"></canvas><div class="sat-box"></div>'
    '<p class="sat-status" aria-live="polite"></p>'
)


class Card(NamedTuple):
    caption: Shown
    references: Sequence[str] = ()
    note: str = ""


def write_page(path: PathLike, title: str, sections: Mapping[str, Sequence[Card]]) -> None:
    drawn = {heading: list(map(card_html, cards)) for heading, cards in sections.items()}
    page.write(path, title, f"<p>{HINT}</p>", drawn)


def notebook_html(caption: Shown) -> str:
    return page.assets(page.VIEWER) + card_html(Card(caption))


def card_html(card: Card) -> str:
    caption, name = card.caption, html.escape(Path(card.caption.image).name)
    return (
        f'<figure class="sat-card">{page.photo(caption.preview, caption.text, OVERLAY)}<figcaption>'
        f'<p class="sat-best">{sentence(caption, caption.doubtful)}</p>{tags(caption)}'
        f"{others(caption.alternatives)}{page.references(card.references)}"
        f'<p class="sat-name">{name} <b>{html.escape(card.note)}</b></p></figcaption></figure>'
    )


def tags(caption: Shown) -> str:
    items = "".join(
        f'<li style="--chance:{chance:.0%}"><bdi>{html.escape(name)}</bdi> '
        f"<small>{chance:.0%}</small></li>"
        for name, chance in caption.tags
    )
    return items and f'<ul class="sat-tags" aria-label="Tags">{items}</ul>'


def others(captions: Sequence[Shown]) -> str:
    items = "".join(f"<li>{sentence(caption)}</li>" for caption in captions)
    return items and f"<details><summary>Other captions</summary><ol>{items}</ol></details>"


def sentence(caption: Shown, is_doubtful: bool | None = None) -> str:
    """The first word can be tabbed to, and the arrow keys lead on from there."""
    words: list[str] = []
    boxes = caption.boxes.reshape(-1, 2, 2) / caption.size
    steps = caption.words, caption.alphas, caption.betas, caption.probabilities, boxes
    for word, alpha, beta, probability, (start, end) in zip(*steps, strict=True):
        light = np.rint(255 * alpha / alpha.max()).astype(np.uint8)
        single = " data-single" if np.count_nonzero(alpha) == 1 else ""
        inset = " ".join(f"{x:.1%}" for x in (start[1], *(1 - end), start[0]))
        words.append(
            f'<span class="sat-word" tabindex="{-bool(words)}"{single} data-inset="{inset}" '
            f'data-alpha="{page.encoded(light.tobytes())}" data-columns="{alpha.shape[1]}" '
            f'data-beta="{beta:.0%}" data-p="{probability:.0%}">{html.escape(word)}</span>'
        )
    figures = {"confidence": caption.confidence, "agreement": caption.agreement}
    known = ", ".join(f"{name} {x:.0%}" for name, x in figures.items() if not np.isnan(x))
    space = " " * (" " in caption.text)  # some scripts have none
    return (
        f'<bdi class="sat-text" data-text="{html.escape(caption.text)}">{space.join(words)}</bdi> '
        f'<span class="sat-score">{"<b>doubtful</b> " * bool(is_doubtful)}{known}</span>'
    )
