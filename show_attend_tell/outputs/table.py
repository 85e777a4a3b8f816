"""`caption --csv`: a table that people may correct at any time, even while it grows."""

import os
import re
import tempfile
import time
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..datasets.cells import escape_cell
from ..datasets.corrections import STAMP
from ..support.errors import InputError
from ..support.progress import say
from ..support.user_files import TEXT, UserFile
from .authors import MODEL, PERSON, Entry, Found
from .columns import OUR_FORM, cells_of
from .photo_names import PhotoNames, as_url
from .sheet import Row, Sheet

SAVE_SECONDS = 10
LOCK_SECONDS = 60
PAUSE = 0.05  # seconds, for an editor to finish saving
TRIES = 20


class CaptionTable:
    """Each save starts from the file as it is then, and appends the rows that it lacks.

    Only a row that changes, or a new column, makes us replace the file.
    """

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.file, self._encoding = UserFile(path, TEXT), encoding
        self._names = PhotoNames(path.parent)
        self.file.check_kind()
        self._content = self.file.read()
        self._sheet = self._latest = Sheet(path, self._content, encoding)
        if not encoding and not self._sheet.encoding.startswith("utf"):
            self._check_guess()
        self._time = path.stat().st_mtime if self._content else 0
        self._before = self._rows(self._sheet)
        self._added: dict[str, tuple[str, dict[str, str], Found | None]] = {}
        self._unsaved: set[str] = set()
        self._saved_at = time.monotonic()

    def find(self, photo: str) -> Found | None:
        return self._found(self._sheet, self._before.get(self._names.key(photo)))

    def add(self, photo: str, entry: Entry, before: Found | None) -> None:
        key = self._names.key(photo)
        self._added[key] = self._names.name_of(photo), cells_of(entry), before
        self._unsaved.add(key)
        if time.monotonic() - self._saved_at >= SAVE_SECONDS:
            try:
                self._save()
            except (InputError, OSError) as error:  # as when Excel has the file open
                say(f"The table could not be saved, and will be tried again: {error}")
            self._saved_at = time.monotonic()

    def finish(self) -> bool:
        """The last save. Returns whether the table has all of the rows."""
        try:
            if self._added:
                self._save()
        except (InputError, OSError) as error:
            say(f"error: the table could not be saved: {error}")
            say(f"This run's rows are in {self._rescue()}. Move them into the table.")
            return False
        return True

    def row_for_page(self, photo: str, entry: Entry) -> dict[str, str]:
        row = self._before.get(self._names.key(photo))
        name = self._sheet.cell(row, "image") if row else self._names.name_of(photo)
        return {key: escape_cell(x) for key, x in ({"image": name} | cells_of(entry)).items()}

    def to_json(self) -> dict[str, Any]:
        """The table as it was last seen, for the page to lay its corrections over."""
        return self._latest.to_json() | {"path": str(self.file.path), "ourForm": OUR_FORM}

    def _save(self) -> None:
        path = self.file.path.resolve()
        with FileLock(path.with_name(f".{path.name}.lock"), LOCK_SECONDS, mode=0o666):
            for _ in range(TRIES):
                old = self._settled()
                self._latest = Sheet(self.file.path, old, self._encoding)
                if (new := self._with_added(self._latest)) == old:
                    self._unsaved.clear()
                    return
                if new.startswith(old):
                    self.file.append(old, new[len(old) :])
                else:
                    self.file.replace(old, new)
                self._content = new
        raise InputError(f"{self.file.path} keeps changing, or its disk is full")

    def _settled(self) -> bytes:
        """An editor does not take the lock. It empties the file, and fills it a moment later."""
        for _ in range(TRIES):
            if (content := self.file.read()) == self._content:
                break
            self._content = content
            time.sleep(PAUSE if content else PAUSE * TRIES)
        return content

    def _with_added(self, sheet: Sheet) -> bytes:
        rows = self._rows(sheet)
        for key, (name, cells, before) in self._added.items():
            if key not in rows:  # it is new, or an editor has saved its older copy of the table
                sheet.append({"image": name if sheet.can_hold(name) else as_url(name), **cells})
            elif key in self._unsaved and self._found(sheet, rows[key]) == before:
                _overwrite(sheet, rows[key], dict(cells))
        return sheet.content()

    def _rescue(self) -> str:
        """Beside the table, so that its names hold, or else in the temporary folder."""
        path = self.file.path
        content = self._with_added(Sheet(path, b""))
        try:
            return _write_new(content, path.stem, path.parent)
        except OSError:
            return _write_new(content, path.stem, None)

    def _found(self, sheet: Sheet, row: Row | None) -> Found | None:
        if row is None:
            return None
        text, confidence = sheet.cell(row, "caption").strip(), sheet.cell(row, "confidence")
        stamp = " ".join(sheet.cell(row, STAMP).split()) or ("" if confidence else PERSON)
        # A row that was left blank for us is filled, and one that someone has cleared is not.
        return Found(text, sheet.path, stamp, self._time) if text or stamp != PERSON else None

    def _rows(self, sheet: Sheet) -> dict[str, Row]:
        """Each photo's row. Of several, it is the first that a person wrote."""

        def is_ours(row: Row) -> bool:
            found = self._found(sheet, row)
            return not found or found.author == MODEL

        rows: dict[str, Row] = {}
        for row in sheet.rows:
            key = self._names.key(self._names.photo_named(sheet.cell(row, "image")))
            rows[key] = min(rows[key], row, key=is_ours) if key in rows else row
        return rows

    def _check_guess(self) -> None:
        """Under a wrong encoding, the photos whose names have accents would be added again."""
        sheet = self._sheet
        guess = f"{sheet.path} is not UTF-8, and was read as {sheet.encoding}"
        for name in (sheet.cell(row, "image") for row in sheet.rows):
            if not name.isascii() and not os.path.isfile(self._names.photo_named(name)):
                raise InputError(
                    f"{guess}, but there is no photo {name}. Give its --encoding, such as cp1252 "
                    "or mac-roman."
                )
        say(f"{guess}. If that is wrong, give --encoding")


def _write_new(content: bytes, stem: str, folder: Path | None) -> str:
    with tempfile.NamedTemporaryFile(
        prefix=f"{stem}-rescued-", suffix=".csv", dir=folder, delete=False
    ) as file:
        file.write(content)
    return file.name


def _overwrite(sheet: Sheet, row: Row, cells: dict[str, str]) -> None:
    """What we wrote about the earlier caption goes with it. What someone typed there stays."""
    for column, form in OUR_FORM.items():
        earlier = sheet.cell(row, column).strip()
        if re.fullmatch(form, earlier):
            cells.setdefault(column, "")
        elif earlier:
            cells.pop(column, None)
    sheet.change(row, cells)
