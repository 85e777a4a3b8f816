"""The parts of our HTML pages, which need no network."""

import base64
import html
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from ...support.files import PathLike
from ...support.user_files import PAGE, UserFile

STYLE = Path(__file__).with_name("viewer.css")
SCRIPT = Path(__file__).with_name("viewer.js")


def write(path: PathLike, title: str, lead: str, sections: Mapping[str, Sequence[str]]) -> None:
    """`lead` and each section's cards are HTML. The title and the headings are text."""
    body = f"<h1>{html.escape(title)}</h1>{lead}"
    for heading, cards in sections.items():
        body += f"<h2>{html.escape(heading)}</h2>" if heading else ""
        body += f'<div class="sat-cards">{"".join(cards)}</div>'
    text = (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{html.escape(title)}</title></head>'
        f'<body class="sat-page">{with_assets(body)}</body></html>\n'
    )
    UserFile(Path(path), PAGE).write(text.encode("utf-8", "backslashreplace"))


def with_assets(body: str) -> str:
    style, script = STYLE.read_text("utf-8"), SCRIPT.read_text("utf-8")
    return f"<style>{style}</style>{body}<script>{script}</script>"


def photo(jpeg: bytes, description: str, overlay: str = "") -> str:
    width, height = Image.open(io.BytesIO(jpeg)).size
    return (
        f'<div class="sat-photo" style="--ratio:{width / height:.4f}">'
        f'<img src="data:image/jpeg;base64,{encoded(jpeg)}" width="{width}" height="{height}" '
        f'alt="{html.escape(description)}">{overlay}</div>'
    )


def references(captions: Sequence[str]) -> str:
    items = "".join(f"<li>{html.escape(text)}</li>" for text in captions)
    return f'<ul class="sat-references" aria-label="References">{items}</ul>' if items else ""


def encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
