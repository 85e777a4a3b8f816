"""What every reader makes of its format: named columns, with no opinion on what they mean."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from more_itertools import collapse, flatten

from ..support.errors import InputError, check_limit
from .cells import is_rejected, opened, texts_in
from .names import ASKERS, CAPTION, caption_fields, caption_rank, plain_name

MAX_COLUMNS = 1000
MAX_CELLS = 50_000_000


class NoCaptionsError(InputError):
    """A file is about something else. The search of a folder passes over it."""


class Table:
    """A cell is a plain value or a list of them. A record's fields are columns of their own.

    `unit` is what the rows' places count, and `part` is which of a file's sheets this is, or which
    of a folder's kinds of sidecar.
    """

    is_grid = False  # its rows are lines of cells, so a caption can spill into the next
    is_metadata = False  # its short texts are dates and the like, and no labels

    def __init__(self, path: Path, format: str, unit: str = "line", part: str = "") -> None:
        self.path, self.format, self.unit, self.part = path, format, unit, part
        self.folder = path if path.is_dir() else path.parent
        self.places: list = []
        self.rejected: set = set()  # the places of the rows whose captions are flagged so
        self.columns: dict[str, list] = {}
        self.asides: set[str] = set()  # columns that are captions only if the user says so
        self.skipped: list[str] = []  # titles, videos and the like
        self.faults: list[str] = []  # rows that could not be read
        self.notices: list[str] = []

    def __str__(self) -> str:
        return f"{self.path} ({self.part})" if self.part else str(self.path)

    def at(self, place: Any, cause: str) -> str:
        return f"{self}, {self.unit} {place}: {cause}"

    def warn(self, text: str) -> None:
        self.notices.append(f"Warning: {self}: {text}")

    def fill(self, rows: Iterable[tuple]) -> "Table":
        """Each row is its place in the file, and a record."""
        records = []
        for place, record in rows:
            if isinstance(record, dict):
                self.places.append(place)
                records.append(record)
                if is_rejected(record):
                    self.rejected.add(place)
            else:
                self.faults.append(self.at(place, 'not valid JSON for a record, {"image": ...}'))
        try:
            self._add("", records)
        except RecursionError:
            raise InputError(f"{self}: it is nested too deeply") from None
        return self

    def _add(self, name: str, cells: list, is_aside: bool = False) -> None:
        """If the cells hold records, or lists of them, each field is the column `name.field`."""
        are_records = set(map(type, cells)) <= {dict, type(None)}  # and not lists of them, or texts
        cells = list(map(opened, cells))
        shapes = dict.fromkeys(
            tuple(item) for item in collapse(cells, base_type=dict) if type(item) is dict
        )
        keys = dict.fromkeys(flatten(shapes))
        count = len(self.columns) + len(keys)
        check_limit(count, MAX_COLUMNS, "columns", f"{self}: it")
        check_limit(count * len(cells), MAX_CELLS, "cells", f"{self}: it")
        # The captions in a list of records go by the list's name, if it is clear which they are.
        fields = max((len(caption_fields(shape)) for shape in shapes), default=0)
        own = _captions(cells) if keys and not are_records and fields < 2 else []
        has_own = bool(texts_in(own))
        if has_own or not keys:
            self.columns[name] = own or cells
        if is_aside:
            self.asides.add(name)
        is_chat = not are_records and len(keys) > 1 and caption_rank(name) != CAPTION
        for key in keys:
            is_question = is_chat and plain_name(str(key)) in ASKERS
            is_detail = has_own and fields == 1
            title = f"{name}.{key}" if name else str(key)
            self._add(title, _field(cells, key), is_aside or is_question or is_detail)


def _field(cell: Any, key: Any) -> Any:
    if type(cell) is list:
        return [_field(item, key) for item in cell]
    return cell.get(key) if type(cell) is dict else None


def _captions(cell: Any) -> Any:
    """The cell with each record's caption in the record's place."""
    if type(cell) is list:
        return list(map(_captions, cell))
    if type(cell) is not dict:
        return cell
    match caption_fields(tuple(cell)), cell.get("tokens"):
        case ["tokens"], list(words):  # as Karpathy's are
            return " ".join(map(str, words))
        case [key], _:
            return cell[key]
    return None
