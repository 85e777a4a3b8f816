"""A table's chosen columns → rows of a photo and its captions."""

from itertools import repeat
from posixpath import dirname
from typing import Any

from ..support.errors import InputError, check_limit
from .cells import NamedPhoto, photos_in, texts_in
from .column import Column
from .columns import Choice
from .dataset import split_name
from .photo_finder import PhotoRef
from .photo_names import is_other_file, is_photo_name
from .table import Table

MAX_CAPTION_CHARACTERS = 20_000

Rows = list[tuple[PhotoRef, list[str]]]  # a photo may have no captions


def read_rows(table: Table, choice: Choice, split: str | None, is_output: bool) -> Rows:
    """`split` holds for every row, unless a column gives theirs. `is_output` is a model's."""
    rows: Rows = []
    strays: list[str] = []
    photos = choice.photos
    columns = (column.cells if column else repeat(None) for column in choice[:5])
    for place, images, texts, own_split, image_id, folder in zip(
        table.places, *columns, strict=False
    ):
        pairs = _pairs(images, texts, in_records="." in photos.name)
        pairs = [(x, own) for x, own in pairs if _is_photo(x.name, own, photos, table.is_grid)]
        if not pairs:
            said = " ".join(texts_in([images, texts]))
            is_stray = (
                table.is_grid and said and not (photos.has_urls or is_other_file(str(images)))
            )
            (strays if is_stray else table.skipped).append(
                table.at(place, f"{said[:60]!r} names no photo")
            )
            continue
        # Between photos, a line may be a caption's broken end. Elsewhere it is a footer or so.
        (table.faults if rows else table.skipped).extend(strays)
        strays.clear()
        split = split_name(str(own_split)) if choice.split else split
        image_id = image_id if len(pairs) == 1 and type(image_id) in (int, str) else None
        for (name, home), captions in pairs:
            if captions and choice.split and not split:
                cause = f"the split is {own_split or ''!r}, and must be train, val or test"
                raise InputError(table.at(place, cause))
            for caption in captions:
                where = table.at(place, "a caption")
                check_limit(len(caption), MAX_CAPTION_CHARACTERS, "characters", where)
            if "\0" in name + "".join(captions):
                raise InputError(table.at(place, "it has NUL bytes, so it is damaged"))
            if place in table.rejected:
                captions = []
            elif is_output:
                captions = captions or [""]  # a model's empty caption counts against it
            elif not captions:
                table.skipped.append(table.at(place, f"{name} has no caption"))
            rows.append((PhotoRef(name, home or _folder_in(folder), split, image_id), captions))
    table.skipped += strays
    return rows


def _is_photo(name: str, captions: list, column: Column, is_grid: bool) -> bool:
    """A name may be a video's, or in a grid a line of prose."""
    if not column.has_photos:
        return not (is_grid and " " in name and not captions)
    is_prose = is_grid and (" " in name or name.isalpha())
    return is_photo_name(name) or not (is_prose or is_other_file(name))


def _pairs(images: Any, texts: Any, in_records: bool) -> list[tuple[NamedPhoto, list[str]]]:
    """Each photo with its own captions, if the cell has a part for each, or else with them all."""
    are_in_step = type(images) is type(texts) is list and len(images) == len(texts)
    if are_in_step and (in_records or all(images)):  # a record may lack its photo or its text
        return [x for pair in zip(images, texts, strict=True) for x in _pairs(*pair, in_records)]
    photos, captions = photos_in(images), texts_in(texts)
    if photos[1:] and len(photos) == len(captions):
        return [(photo, [caption]) for photo, caption in zip(photos, captions, strict=True)]
    return [(photo, captions) for photo in photos]


def _folder_in(cell: Any) -> str:
    folder = cell.strip().replace("\\", "/") if type(cell) is str else ""
    return dirname(folder) if is_photo_name(folder) else folder
