"""A table's CSV text, of which every byte stays as it is unless its row is changed."""

import codecs
import csv
import dataclasses
import io
import itertools
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from ..datasets.cells import escape_cell, unescape_cell
from ..support.errors import InputError

COLUMNS = ["image", "caption"]
DELIMITERS = ",;\t|"  # where the decimal mark is a comma, spreadsheets save with another
_BOM = "\ufeff"


@dataclasses.dataclass
class Row:
    cells: list[str]
    text: str  # as the file has it, with its line end


class Sheet:
    def __init__(self, path: Path, content: bytes, encoding: str | None = None) -> None:
        self.path = path
        self.encoding, text = _decoded(path, content, encoding)
        self._has_bom, text = text.startswith(_BOM), text.removeprefix(_BOM)
        if not text.strip():
            self._has_bom, text = self.encoding == "utf-8", "image,caption,confidence\r\n"
        self._was_ascii = text.isascii()

        lines = io.StringIO(text, newline="").readlines()
        start, self._delimiter = self._find_header(lines)
        self._title = "".join(lines[:start])
        self._line_end = _line_end(lines[start]) or "\r\n"
        self._header, *self.rows = self._parse(lines, start)
        self._columns = [_column(cell) for cell in self._header.cells]

    def cell(self, row: Row, column: str) -> str:
        """Empty if the table has no such column, or the row ends before it."""
        columns = self._columns[: len(row.cells)]
        return unescape_cell(row.cells[columns.index(column)]) if column in columns else ""

    def append(self, cells: Mapping[str, str]) -> None:
        last = self.rows[-1] if self.rows else self._header
        if not _line_end(last.text):
            last.text += self._line_end
        self.rows.append(Row([], ""))
        self.change(self.rows[-1], cells)

    def change(self, row: Row, cells: Mapping[str, str]) -> None:
        """A column that is new goes into the header, and the other rows stay without it."""
        if new := [column for column in cells if column not in self._columns]:
            self._columns += new
            self._set(self._header, self._header.cells + new)
        changed = row.cells + [""] * (len(self._columns) - len(row.cells))
        for column, cell in cells.items():
            changed[self._columns.index(column)] = escape_cell(cell)
        self._set(row, changed)

    def can_hold(self, text: str) -> bool:
        return text.encode(self.encoding, "replace").decode(self.encoding) == text

    def content(self) -> bytes:
        text = self._title + "".join(row.text for row in (self._header, *self.rows))
        # Excel needs the mark to take a table's first accents as UTF-8.
        needs_bom = self.encoding == "utf-8" and self._was_ascii and not text.isascii()
        try:
            return (_BOM + text if self._has_bom or needs_bom else text).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise InputError(
                f"{self.path} is in {self.encoding}, which has no {error.object[error.start]!r}. "
                "Save it as CSV UTF-8."
            ) from None

    def to_json(self) -> dict[str, Any]:
        """All that the review page needs to write the table again."""
        rows = [row.cells for row in (self._header, *self.rows)]
        return {"title": self._title, "delimiter": self._delimiter, "rows": rows}

    def _find_header(self, lines: list[str]) -> tuple[int, str]:
        """The header's place among the lines, and the delimiter."""
        for (place, line), delimiter in itertools.product(enumerate(lines), DELIMITERS):
            columns = [_column(cell) for cell in line.split(delimiter)]
            if all(columns.count(column) == 1 for column in COLUMNS):
                return place, delimiter
        raise InputError(
            f"{self.path} is not a table with the columns image and caption, and is left as it is"
        )

    def _parse(self, lines: list[str], start: int) -> Iterator[Row]:
        is_spaced = f"{self._delimiter} " in lines[start]
        reader = csv.reader(
            lines[start:], delimiter=self._delimiter, skipinitialspace=is_spaced, strict=True
        )
        done, width = start, None
        try:
            for cells in reader:
                width = width or len(cells)
                if any(map(str.strip, cells[width:])):
                    raise csv.Error(f"there are {len(cells)} cells for {width} columns")
                yield Row(cells, "".join(lines[done : start + reader.line_num]))
                done = start + reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{self.path}, line {done + 1}: {error}. Put a text that has "
                f"{self._delimiter!r} between double quotes, and write a quote inside it twice."
            ) from None

    def _set(self, row: Row, cells: list[str]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=self._delimiter).writerow(cells)
        row.cells, row.text = cells, text.getvalue().removesuffix("\r\n") + self._line_end


def _decoded(path: Path, content: bytes, encoding: str | None) -> tuple[str, str]:
    """The encoding, and a text that gives the same bytes back."""
    if content and not encoding:
        encoding = UnicodeDammit(content, user_encodings=["utf-8"]).original_encoding
    try:
        encoding = codecs.lookup(encoding or "utf-8").name
        text = content.decode(encoding)
        if text and text.encode(encoding) != content:
            raise UnicodeError("its rows would change")
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"{path} cannot be continued as {encoding} ({error}). Save it as CSV UTF-8, or give "
            "the right --encoding."
        ) from None
    return encoding, text


def _column(cell: str) -> str:
    return re.sub(r"\W+", "_", cell.strip().strip('"').lower())


def _line_end(text: str) -> str:
    return text[len(text.rstrip("\r\n")) :]
