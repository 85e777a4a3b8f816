"""A page of the photos on which two models differ most."""

import html
from collections.abc import Sequence

from ...datasets.dataset import Example
from ...datasets.photos.preview import preview
from ...datasets.photos.reading import read_upright
from ...metrics.comparison import Comparison
from ...support.errors import InputError
from ...support.files import PathLike
from . import page

PHOTOS = 12  # for each side
HEADINGS = ("score", "A", "B", "B − A", "95% interval", "")


def write_comparison(
    path: PathLike,
    names: Sequence[str],
    rows: Sequence[Sequence[str]],
    comparison: Comparison,
    examples: Sequence[Example],
    verdict: str = "",
) -> None:
    def card(index: int) -> str:
        example, lines = examples[index], ""
        for side, captions, scores in zip(
            "AB", comparison.captions, comparison.scores, strict=True
        ):
            score = f'<span class="sat-score">CIDEr {scores.cider_by_photo[index]:.2f}</span>'
            lines += f"<p><b>{side}</b> {html.escape(captions[index])} {score}</p>"
        try:
            photo = page.photo(preview(read_upright(example.photo).image), example.captions[0])
        except InputError:  # results files can be compared without readable photos
            photo = ""
        return (
            f'<figure class="sat-card">{photo}<figcaption>{lines}'
            f"{page.references(example.captions)}"
            f'<p class="sat-name">{html.escape(example.image)}</p></figcaption></figure>'
        )

    table = "".join(
        f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in row)}</tr>"
        for tag, row in [("th", HEADINGS), *(("td", row) for row in rows)]
    )
    sections = {
        f"Where {side.upper()} is furthest ahead": list(map(card, indices))
        for side, indices in comparison.furthest_apart(PHOTOS).items()
        if indices
    }
    page.write(
        path,
        f"A: {names[0]}, and B: {names[1]}",
        f"<p>{html.escape(verdict)}</p><table>{table}</table>",
        sections,
    )
