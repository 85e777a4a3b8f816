"""Excel's .xlsx: a table for each sheet that is not hidden."""

import re
from functools import reduce
from pathlib import Path
from zipfile import ZipFile, is_zipfile

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from ...support.errors import InputError, check_limit
from ..table import Table
from .grid import fill_from_grid

MAX_UNPACKED_BYTES = 256 * 1024**2
MAX_CELLS = 10_000_000  # the empty ones above and to the left of a full one count too

_FILLED_CELL = re.compile(rb"""\br=["']([A-Za-z]*)(\d+)["'][^>]*(?<!/)>""")
_SHARED_TEXT = re.compile(rb"""\bt=["']s["'][^>]*>\s*<[\w:]*v>\s*(\d+)""")


def read_spreadsheet(path: Path) -> list[Table]:
    """No tables, if the file is some other archive."""
    if not is_zipfile(path):
        return []
    try:
        with path.open("rb") as content, ZipFile(content) as archive:
            if "xl/workbook.xml" not in archive.namelist():
                return []
            _check_size(archive)
            content.seek(0)
            book = CalamineWorkbook.from_filelike(content)
        sheets = {
            x.name: book.get_sheet_by_name(x.name, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for x in book.sheets_metadata
            if x.visible == SheetVisibleEnum.Visible
        }
    except Exception as error:  # a damaged workbook can raise nearly anything
        raise InputError(f"{path}: this spreadsheet cannot be read: {error}") from None
    return [
        fill_from_grid(Table(path, "xlsx", "row", name if len(sheets) > 1 else ""), rows)
        for name, rows in sheets.items()
    ]


def _check_size(archive: ZipFile) -> None:
    """Calamine lays a whole sheet out in memory, and a small file can describe a vast one."""
    parts = [part for part in archive.infolist() if "/media/" not in part.filename]
    check_limit(sum(part.file_size for part in parts), MAX_UNPACKED_BYTES, "bytes unpacked")
    xml = b"".join(map(archive.read, parts))
    lengths = dict(enumerate(map(len, xml.split(b"si>")[1::2])))  # of the texts that cells share
    shared = sum(lengths.get(int(use[1]), 0) for use in _SHARED_TEXT.finditer(xml))
    check_limit(len(xml) + shared, MAX_UNPACKED_BYTES, "bytes unpacked")
    rows = columns = 1
    for cell in _FILLED_CELL.finditer(xml):
        rows = max(rows, int(cell[2]))
        columns = max(columns, reduce(lambda n, letter: 26 * n + letter % 32, cell[1], 0))
    check_limit(rows * columns, MAX_CELLS, "cells")
