"""The parts of our HTML pages, which need no network."""

import base64
import html
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from ...support.files import PathLike
from ...support.user_files import PAGE, UserFile

VIEWER = Path(__file__).with_name("viewer")


def write(path: PathLike, title: str, lead: str, sections: Mapping[str, Sequence[str]]) -> None:
    """`lead` and each section's cards are HTML. The title and the headings are text."""
    body = f"<h1>{html.escape(title)}</h1>{lead}"
    for heading, cards in sections.items():
        body += f'<h2>{html.escape(heading)}</h2><div class="sat-cards">{"".join(cards)}</div>'
    UserFile(Path(path), PAGE).write(document(title, body))


def document(title: str, body: str) -> bytes:
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<link rel="icon" href="data:,"><title>{html.escape(title)}</title></head>'
        f'<body class="sat-page">{assets(VIEWER)}{body}</body></html>\n'
    ).encode("utf-8", "backslashreplace")


def assets(name: Path) -> str:
    """A part's style and its script, with its markup between them if it has any."""
    style, markup, script = (
        UserFile(name.with_suffix(suffix), PAGE).read().decode()
        for suffix in (".css", ".html", ".js")
    )
    return f"<style>{style}</style>{markup}<script>{script}</script>"


def photo(jpeg: bytes, description: str, overlay: str = "") -> str:
    width, height = Image.open(io.BytesIO(jpeg)).size
    return (
        f'<div class="sat-photo" style="--ratio:{width / height:.4f}">'
        f'<img loading="lazy" src="data:image/jpeg;base64,{encoded(jpeg)}" '
        f'width="{width}" height="{height}" alt="{html.escape(description)}">{overlay}</div>'
    )


def references(captions: Sequence[str]) -> str:
    items = "".join(f"<li>{html.escape(text)}</li>" for text in captions)
    return f'<ul class="sat-references" aria-label="References">{items}</ul>' if items else ""


def encoded(content: bytes) -> str:
    return base64.b64encode(content).decode()
