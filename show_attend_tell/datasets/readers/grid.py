"""Lines of cells → a table: finding the header, and mending lines that do not fit it."""

import re
from collections.abc import Iterable
from statistics import multimode

from more_itertools import first_true, ilen, rstrip

from ..cells import unescape_cell
from ..names import caption_rank, photo_rank
from ..photo_names import EXTENSION, is_id, is_other_file, is_photo_name
from ..table import Table
from .file import SAMPLE_LINES

_COMMENT = re.compile(rf"(?is)# |#(?!.*{EXTENSION})\D")  # a row may begin with "#1" or "#sunset"
_CUT = "\ufeff"  # which no decoded text has
# Flickr30k's results.csv lacks one separator: "2199200615.jpg| 4   A dog runs across the grass ."
_NUMBER_THEN_CAPTION = re.compile(r"\s*(\d+)\s{2,}(\S.*)")


def is_header(cells: list) -> bool:
    texts = [str(cell)[:100] for cell in cells]
    photos = any(photo_rank(text) and not is_id(text) for text in texts)
    return photos and any(map(caption_rank, texts)) and not has_photo(cells)


def has_photo(cells: Iterable) -> bool:
    return any(map(is_photo_name, map(str, cells)))


def fill_from_grid(table: Table, grid: list[list], separator: str = "") -> Table:
    """With a `separator`, a caption that was cut at it for want of quotes is made whole."""
    top = _find_header(grid[:SAMPLE_LINES])
    header = [] if top is None else grid[top]
    titles = [str(cell or "").strip() for cell in header[: _used(header)]]
    names = {i: f"{x}.{i + 1}" if x in titles[:i] else x for i, x in enumerate(titles) if x}
    width, rows = len(titles) or _usual_width(grid[:SAMPLE_LINES], separator), []
    for number, cells in enumerate(grid, 1):
        if not _used(cells) or cells == header:  # joined files repeat it
            continue
        if number <= (top or 0) or _COMMENT.match(" ".join(map(str, cells))):
            table.skipped.append(table.at(number, "a title or a comment"))
            continue
        try:
            fitted = (
                _mend(cells, width, titles, separator)
                if separator and len(cells) != width
                else cells
            )
        except ValueError as cause:
            table.faults.append(table.at(number, str(cause)))
        else:
            fitted = [unescape_cell(x) if type(x) is str else x for x in fitted]
            rows.append((number, {names.get(i, i + 1): cell for i, cell in enumerate(fitted)}))
    table.is_grid = True
    return table.fill(rows)


def _find_header(grid: list[list]) -> int | None:
    """A line of known names above the first photo, or else the fullest that fits the rows."""
    wide = [i for i, cells in enumerate(grid) if _used(cells) > 1]
    first = next((i for i in wide if has_photo(grid[i])), None)
    if known := first_true(grid[:first], pred=is_header):
        return grid.index(known)
    if first is None:  # the photos go by ids
        first = next((i for i in wide if is_id(str(grid[i][0]))), min(wide, default=0) + 1)
    # Above the first photo there may be titles too, and rows about a video or about no file.
    width = max(map(len, grid[first:]), default=0)
    fits = [i for i in wide if i < first and _used(grid[i]) <= width]
    fits = [i for i in fits if not any(map(is_other_file, map(str, grid[i])))]
    return max(reversed(fits), key=lambda i: sum(map(bool, grid[i])), default=None)


def _usual_width(rows: list[list[str]], separator: str) -> int:
    rows = [cells for cells in list(filter(has_photo, rows)) or rows if _used(cells) > 1]
    if separator.startswith(","):  # the others are rare in captions
        return max(2, min((_used(_glued(cells, separator)) for cells in rows), default=0))
    return min(multimode(map(_used, rows)), default=2)


def _mend(cells: list[str], width: int, titles: list[str], separator: str) -> list[str]:
    """No more than `width` cells, or a ValueError that says why a line does not fit."""
    cells = cells[: max(_used(cells), width)]
    counts = f"there are {len(cells)} cells for {width} columns"
    ends_in_caption = has_photo(cells[:1]) if width == 2 else titles and caption_rank(titles[-1])
    if len(cells) < width:
        if match := _NUMBER_THEN_CAPTION.fullmatch(cells[-1]):
            return [*cells[:-1], *match.groups()]
        if ends_in_caption and " " in cells[-1].strip() and has_photo(cells[:-1]):
            raise ValueError(f"{counts}, so it is unclear which is the caption")
    if len(cells) <= width:
        return cells
    if sum(map(is_photo_name, cells)) > 1:
        raise ValueError(f"{counts}, and a second photo. Are two rows on one line?")
    if len(glued := _glued(cells, separator)) == width:
        return glued
    if ends_in_caption:
        return [*cells[: width - 1], separator.join(cells[width - 1 :])]
    raise ValueError(f"{counts}. Put text with {separator[0]!r} in double quotes")


def _glued(cells: list[str], separator: str) -> list[str]:
    """A space follows a comma in a sentence, and not one between cells."""
    return _CUT.join(cells).replace(f"{_CUT} ", f"{separator} ").split(_CUT)


def _used(cells: list) -> int:
    """How many cells there are, without the empty ones that spreadsheets leave at the end."""
    return ilen(rstrip(cells, lambda cell: cell is None or not str(cell).strip()))
