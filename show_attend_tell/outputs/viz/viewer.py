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


class Card(NamedTuple):
    caption: Shown
    references: Sequence[str] = ()
    note: str = ""
    doubtful: bool | None = None  # in place of the caption's own mark
    name: str = ""  # in place of the name of the photo's file


def write_page(path: PathLike, title: str, sections: Mapping[str, Sequence[Card]]) -> None:
    drawn = {heading: list(map(card_html, cards)) for heading, cards in sections.items()}
    page.write(path, title, f"<p>{HINT}</p>", drawn)


def notebook_html(caption: Shown) -> str:
    return page.with_assets(card_html(Card(caption)))


def card_html(card: Card) -> str:
    caption = card.caption
    name = html.escape(card.name or Path(caption.image).name)
    beams = "".join(f"<li>{_sentence(other)}</li>" for other in caption.alternatives)
    is_doubtful = caption.doubtful if card.doubtful is None else card.doubtful
    mark = "<b>doubtful</b> " if is_doubtful else ""
    overlay = '<canvas aria-hidden="true"></canvas><div class="sat-box"></div>'
    return (
        f'<figure class="sat-card">{page.photo(caption.preview, caption.text, overlay)}'
        f'<figcaption><p class="sat-best">{_sentence(caption, mark)}</p>'
        f'<p class="sat-status" aria-live="polite"></p>{_tags(caption)}'
        + (f"<details><summary>Other captions</summary><ol>{beams}</ol></details>" if beams else "")
        + page.references(card.references)
        + f'<p class="sat-name">{name} <b>{html.escape(card.note)}</b></p></figcaption></figure>'
    )


def _tags(caption: Shown) -> str:
    items = "".join(
        f'<li style="--chance:{chance:.0%}"><bdi>{html.escape(name)}</bdi> '
        f"<small>{chance:.0%}</small></li>"
        for name, chance in caption.tags
    )
    return f'<ul class="sat-tags" aria-label="Tags">{items}</ul>' if items else ""


def _sentence(caption: Shown, mark: str = "") -> str:
    buttons, boxes = [], caption.boxes.reshape(-1, 2, 2) / caption.size
    steps = caption.words, caption.alphas, caption.betas, caption.probabilities, boxes
    for word, alpha, beta, probability, (start, end) in zip(*steps, strict=True):
        light = np.rint(255 * alpha / alpha.max()).astype(np.uint8)
        single = " data-single" if np.count_nonzero(alpha) == 1 else ""
        inset = " ".join(f"{x:.1%}" for x in (start[1], *(1 - end), start[0]))
        buttons.append(
            f'<button type="button" class="sat-word" data-alpha="{page.encoded(light.tobytes())}"'
            f'{single} data-columns="{alpha.shape[1]}" data-inset="{inset}" '
            f'data-beta="{beta:.2f}" data-p="{probability:.2g}">{html.escape(word)}</button>'
        )
    figures = {
        "score": caption.score,
        "confidence": caption.confidence,
        "agreement": caption.agreement,
    }
    known = ", ".join(f"{name} {x:.2f}" for name, x in figures.items() if not np.isnan(x))
    return f'{" ".join(buttons)} {mark}<span class="sat-score">{known}</span>'
