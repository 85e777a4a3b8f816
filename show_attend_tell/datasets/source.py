"""A table → rows of a photo and its captions, with the checks that every format shares."""

import posixpath
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

from ..support.errors import InputError
from .cells import NamedPhoto, is_rejection, is_true, photos_in, texts_in
from .columns import Wishes, choose_columns, listed
from .dataset import split_name
from .markup import html_notice, without_html
from .names import LANGUAGES
from .photo_names import is_other_file, is_photo_name
from .table import NoCaptionsError, Table
from .text.markers import markers_notice, without_markers

MAX_CAPTION_CHARACTERS = 20_000


class Row(NamedTuple):
    image: str
    captions: tuple[str, ...]
    split: str | None = None
    image_id: int | str | None = None
    folder: str = ""  # where the file says that the photo is

    @property
    def photo(self) -> Path:
        """As far as the file tells."""
        return Path(self.folder or self.split or "", self.image)


def by_photo(rows: Iterable[Row]) -> list[Row]:
    """Each photo's first row, with all its captions."""
    photos: dict[tuple, tuple[Row, list[str]]] = {}
    for row in rows:
        photos.setdefault((row.image, row.folder, row.split), (row, []))[1].extend(row.captions)
    return [row._replace(captions=tuple(captions)) for row, captions in photos.values()]


class Source:
    """The captions of one table. Its `split` holds for every row, unless a column gives theirs."""

    def __init__(self, table: Table, wishes: Wishes, split: str | None = None) -> None:
        _check_faults(table, len(table.places))
        self.table, self.choice, self._use = table, choose_columns(table, wishes), wishes.use
        self.folder = table.path if table.path.is_dir() else table.path.parent
        rows = self._read_rows(split)
        _check_faults(table, len(rows))
        self.rows = [row for row in rows if row.captions]
        self.blank = [row for row in rows if not row.captions]
        if not self.rows:
            raise NoCaptionsError(f"{table}: it holds no captions")
        self._clean_captions()
        self._warn()

    def describe(self) -> str:
        """Which columns were used, and which were passed over."""
        choice = self.choice
        roles = {"photos": choice.photos, "captions": choice.captions, "splits": choice.split}
        said = [f"{role} from {listed(column.members)}" for role, column in roles.items() if column]
        unused = [c.name for c in choice.others if c not in (choice.image_id, choice.folder)]
        others = f"; passed over {listed(unused, most=12)}" if unused else ""
        return f"{self.table}: {', '.join(said)}{others}"

    def _read_rows(self, split: str | None) -> list[Row]:
        table = self.table
        flags = [cells for name, cells in table.columns.items() if is_rejection(name)]
        rejected = {i for cells in flags for i, cell in enumerate(cells) if is_true(cell)}
        if rejected:
            table.notice(f"{len(rejected):,} rejected or precanned captions are left out")
        rows: list[Row] = []
        cells = zip(*(c.cells if c else repeat(None) for c in self.choice[:5]), strict=False)
        for i, (place, row) in enumerate(zip(table.places, cells, strict=True)):
            if own := self._rows_at(place, split, *row):
                rows += [x._replace(captions=()) for x in own] if i in rejected else own
                continue
            cell, said = row[0], texts_in(list(row[:2]))
            cause = table.at(place, f"{' '.join(said)[:60]!r} names no photo")
            # Under a row, it may be more about that row's photo. Else it is a video or a product.
            is_spilt = table.is_grid and isinstance(cell, str) and (rows or cell.strip())
            if said and is_spilt and not is_other_file(cell) and not self.choice.photos.has_urls:
                table.faults.append(f"{cause}. Name one, or quote the caption that it belongs to")
            else:
                table.skipped.append(cause)
        return rows

    def _rows_at(self, place: Any, split: str | None, *cells: Any) -> list[Row]:
        """One for each photo in a row of the table."""
        images, texts, said_split, image_id, folder = cells
        table, rows = self.table, []
        split = split_name(str(said_split)) if self.choice.split else split
        pairs = _pairs(images, texts, in_records="." in self.choice.photos.name)
        image_id = image_id if len(pairs) == 1 and type(image_id) in (int, str) else None
        for photo, captions in filter(self._is_about_a_photo, pairs):
            if max(map(len, captions), default=0) > MAX_CAPTION_CHARACTERS:
                cause = f"a caption is past the limit of {MAX_CAPTION_CHARACTERS:,} characters"
                raise InputError(table.at(place, cause))
            if "\0" in "".join([photo.name, *captions]):
                raise InputError(table.at(place, "it has NUL bytes, so it is damaged"))
            if captions and self.choice.split and not split:
                cause = f"the split is {said_split or ''!r}, and must be train, val or test"
                raise InputError(table.at(place, cause))
            if not captions and self._use == "candidates":
                captions = [""]  # a model's empty caption counts against it
            elif not captions:
                table.skipped.append(table.at(place, f"{photo.name} has no caption"))
            where = photo.folder or (_folder_in(folder) if isinstance(folder, str) else "")
            rows.append(Row(photo.name, tuple(captions), split, image_id, where))
        return rows

    def _is_about_a_photo(self, pair: tuple[NamedPhoto, list[str]]) -> bool:
        """A name may be a video's, or in a grid a line of prose such as a caption's broken end."""
        name, captions = pair[0].name, pair[1]
        if not self.choice.photos.has_photos:
            return bool(captions) or " " not in name or not self.table.is_grid
        is_prose = self.table.is_grid and (" " in name or name.isalpha())
        return is_photo_name(name) or not (is_prose or is_other_file(name))

    def _clean_captions(self) -> None:
        captions = [caption for row in self.rows for caption in row.captions]
        for notice, clean in (markers_notice, without_markers), (html_notice, without_html):
            if said := notice(captions):
                self.table.notice(said)
                self.rows = [x._replace(captions=tuple(map(clean, x.captions))) for x in self.rows]

    def _warn(self) -> None:
        table = self.table
        if any(len(photos_in(cell)) > 1 for cell in self.choice.photos.sample):
            table.notice(
                "some rows have several photos. Each gets all of the row's captions, or its own "
                "where there are as many captions as photos"
            )
        if not self.choice.captions.has_sentences and self._use != "candidates":
            example = self.rows[0].captions[0][:60]
            table.warn(f"its captions look like labels or one repeated text, such as {example!r}")
        if any("<image>" in text for text in self.choice.captions.texts):
            table.warn("some captions have <image> in them, and may be a chat's questions")
        for column in self.choice.others:
            if column.plain_name in LANGUAGES and len(languages := set(column.texts)) > 1:
                table.warn(f"its rows mix the languages {listed(sorted(languages), most=9)}")


def _check_faults(table: Table, rows: int) -> None:
    """A stray line is a slip. Many of them mean that the file is not understood."""
    if (faults := len(table.faults)) and (rows < 3 or faults > max(1, rows / 100)):
        raise InputError(table.faults[0] + f" ({faults:,} rows have faults)" * (faults > 1))
    if not rows:
        raise NoCaptionsError(f"{table}: it has no rows that name a photo")


def _pairs(images: Any, texts: Any, in_records: bool) -> list[tuple[NamedPhoto, list[str]]]:
    """Each photo with its own captions, if the cell has a part for each, or else with them all."""
    are_in_step = type(images) is type(texts) is list and len(images) == len(texts)
    if are_in_step and (in_records or all(images)):  # a record may lack its photo or its text
        return [x for pair in zip(images, texts, strict=True) for x in _pairs(*pair, in_records)]
    photos, captions = photos_in(images), texts_in(texts)
    if photos[1:] and len(photos) == len(captions):
        return [(photo, [caption]) for photo, caption in zip(photos, captions, strict=True)]
    return [(photo, captions) for photo in photos]


def _folder_in(cell: str) -> str:
    folder = cell.strip().replace("\\", "/")
    return posixpath.dirname(folder) if is_photo_name(folder) else folder
