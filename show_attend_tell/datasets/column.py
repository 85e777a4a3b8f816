"""A column, what a sample of it holds, and the columns that act as one."""

import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from more_itertools import map_reduce, only, unique_everseen

from .cells import has_letters, is_sentence, photos_in, texts_in
from .names import TAGS, caption_rank, plain_name, topic
from .photo_names import is_id, is_other_file, is_photo_name, parse

SAMPLE_CELLS = 400


class Column:
    """`members` are the table's names for it: several, if it was joined."""

    def __init__(self, members: list[str], cells: list) -> None:
        name = self.name = members[0]
        self.members, self.cells = members, cells
        self.plain_name, self.rank = plain_name(name), caption_rank(name)
        filled = [cell for cell in cells if cell not in (None, "", [])]
        sample = self.sample = filled[:: len(filled) // SAMPLE_CELLS + 1]
        texts = self.texts = texts_in(sample)
        self.photos = photos_in(sample)
        files = [name for name, _ in self.photos if not is_other_file(name)]

        self.has_photos, self.has_ids = _mostly(is_photo_name, files), _mostly(is_id, files)
        self.has_urls = _mostly(lambda name: "://" in name and " " not in name, files)
        is_other = self.has_photos or self.has_urls or self.plain_name == "question"
        self.has_words = not is_other and _mostly(has_letters, texts)
        # A prompt or a licence is the same on nearly every row.
        repeats = len(texts) > 1 and len(set(texts)) <= max(1, len(texts) / 50)
        self.is_text = self.has_words and not repeats and self.plain_name not in TAGS
        self.has_sentences = self.is_text and _mostly(is_sentence, texts)
        self.content = tuple(texts if self.has_words else (parse(name).stem for name in files))


Columns = list[Column]


def distinct(columns: Columns) -> Columns:
    """Two columns that say the same leave no doubt."""
    return list(unique_everseen(columns, lambda column: column.content))


def join_numbered(columns: Columns) -> Columns:
    """With `caption_1` to `caption_5` as one column."""

    def stem(column: Column) -> Any:
        name = re.sub(r"[\W_]*\d+\W*$", "", column.name).lower()
        may_join = name and (column.has_words or column.has_photos or not column.sample)
        return (name, column.has_photos) if may_join else column

    return _joined(columns, stem, list)


def join_gaps(columns: Columns) -> Columns:
    """With those as one that never differ, as exiftool's descriptions or Instagram's two titles."""

    def kind(column: Column) -> Any:
        return topic(column.name) if column.has_words else column.has_photos or column

    return _joined(columns, kind, _only_value)


def _only_value(row: tuple) -> Any:
    """A ValueError if the filled cells differ."""
    return only(unique_everseen(filter(photos_in, row), lambda cell: frozenset(photos_in(cell))))


def _joined(columns: Columns, kind: Callable, join: Callable) -> Columns:
    result = []
    for group in map_reduce(columns, kind).values():
        if group[1:]:
            with suppress(ValueError):
                rows = zip(*(column.cells for column in group), strict=True)
                group = [Column([x for c in group for x in c.members], list(map(join, rows)))]
        result += group
    return result


def _mostly(is_so: Callable, texts: list[str]) -> bool:
    return 2 * sum(map(is_so, texts)) >= len(texts) > 0
