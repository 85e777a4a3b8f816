"""CSV, TSV, Flickr's token files and the like."""

import csv
import re
from contextlib import suppress
from statistics import multimode

from ..photo_names import EXTENSION, is_id, is_photo_name
from ..table import Table
from .file import SAMPLE_LINES, TextFile
from .grid import fill_from_grid, has_photo, is_header

FORMATS = {"\t": "tsv", ";": "table", "|": "table", ",": "csv"}  # the rarest in captions first
_HOLDS_A_ROW = re.compile(rf"(?is)(?!\[)[^\n]*\n(.*{EXTENSION}(#\d+)? *([,;|\t\n]|$)|\S*\d\S*\t)")
_UNCLOSED = re.compile(r'\s*"[^"]*')


def read_delimited(file: TextFile) -> Table | None:
    sample = file.lines[:SAMPLE_LINES]
    separator = max(FORMATS, key=lambda separator: _merit(sample, separator))
    follow = re.findall(rf"(?m)^.*?(#\d+)?[{separator}]( ?)", "\n".join(sample))
    if not follow:
        return None
    tags, spaces = zip(*follow, strict=True)
    table = Table(file.path, "flickr" if any(tags) else FORMATS[separator])
    separator += min(multimode(spaces))
    return fill_from_grid(table, _parse(file.lines, separator, table), separator)


def _merit(sample: list[str], separator: str) -> tuple:
    rows = [cells for cells in _parse(sample, separator + " ") if cells[1:]]
    photos = [next(filter(is_photo_name, cells)) for cells in rows if has_photo(cells)]
    ids = sum(is_id(cells[0]) for cells in rows)
    # Under the wrong separator, a "name" has part of the caption stuck to it.
    return any(map(is_header, rows)), len(photos), -sum(map(len, photos)), ids, len(rows)


def _parse(lines: list[str], separator: str, table: Table | None = None) -> list[list[str]]:
    """The cells of the record that starts on each line.

    A quotation mark may merely begin a caption, as in Flickr's files. Where it would swallow the
    rows below, or is not closed at the cell's end, its line is cut at every separator instead.
    """
    rows: list[list[str]] = []
    delimiter, is_spaced = separator[0], len(separator) > 1
    gap = re.compile(rf'(?<=") +(?=[{delimiter}]|$)')  # csv takes none after a closing mark
    while (start := len(rows)) < len(lines):
        rest = (gap.sub("", lines[i]) + "\n" for i in range(start, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=is_spaced, strict=True)
        with suppress(csv.Error):
            if not any(map(_HOLDS_A_ROW.match, cells := next(reader))):
                rows += [cells] + [[]] * (reader.line_num - 1)
                continue
        cells = lines[start].split(delimiter)
        if table and delimiter in ",;" and any(map(_UNCLOSED.fullmatch, cells)):
            table.faults.append(table.at(start + 1, 'a cell opens with " and is never closed'))
            cells = []
        rows.append(list(map(str.strip, cells)) if is_spaced else cells)
    return rows
