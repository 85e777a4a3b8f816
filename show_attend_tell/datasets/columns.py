"""Which columns hold the photos, the captions and the splits.

The order is the same for each: what the user named, what the file's format says, a known name,
and then the only column whose content fits. If several remain, or none, the user must choose.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from more_itertools import first

from ..support.errors import InputError
from .column import Column, Columns, distinct, join_gaps, join_numbered
from .dataset import split_name
from .names import (
    CAPTION,
    CAPTION_WORDS,
    FOLDERS,
    IDS,
    NOT_OUTPUT,
    OUTPUT,
    REMARK,
    SPLITS,
    TEXT,
    VAGUE,
    caption_rank,
    photo_rank,
    words_in,
)
from .read_options import ReadOptions
from .table import NoCaptionsError, Table


class Choice(NamedTuple):
    photos: Column
    captions: Column
    split: Column | None
    image_id: Column | None
    folder: Column | None  # a column that says where the photos are
    others: Columns


def choose_columns(table: Table, options: ReadOptions) -> Choice:
    columns = [Column([name], cells) for name, cells in table.columns.items()]
    captions, photos, splits = (_named(table, columns, name) for name in options[:3])
    asides = [column for column in columns if column.name in table.asides and column.has_words]
    free = _without(columns, captions + photos + splits + asides)
    is_output = options.use == "candidates"
    captions, photos, free = (
        join_gaps(group if is_output else join_numbered(group))
        for group in (captions, photos, free)
    )
    # A name may fit several fields, as `talk` does. The rest of the order chooses among them.
    if len(photos) != 1:
        photos = distinct(_photo_columns(photos or free))
    if not splits and not is_output:
        splits = distinct(_split_columns(free))
    if len(captions) != 1:
        rest = _without(captions or free, photos + splits + asides)
        rest = [column for column in rest if _has_text(column, table)]
        outputs = list(filter(_may_be_output, rest)) if is_output else []
        captions = distinct(outputs or _caption_columns(rest, are_named=bool(captions)))

    prefix = options.flag_prefix
    flag = "--reference-column" if options.use == "references" else f"{prefix}caption-column"
    roles = [(photos, "photos", f"{prefix}image-column"), (captions, "captions", flag)]
    # A file that lacks either is about something else, whatever doubts there are besides.
    for found, what, flag in roles:
        if not found:
            raise NoCaptionsError(
                f"{table}: no column is known to hold the {what}. If one does, give it as {flag}. "
                f"It has: {listed(table.columns)}"
            )
    for found, what, flag in [*roles, (splits, "splits", "--split-column")]:
        if found[1:]:
            raise InputError(
                f"{table}: the columns {listed(column.name for column in found)} could each be "
                f"the {what}. Choose one with {flag}"
            )
    others = _without(free, photos + captions + splits)
    ids = [column for name in IDS for column in columns if column.plain_name == name]
    folders = [column for column in others if _locates(column, *photos)]
    split, image_id, folder = (first(found, None) for found in (splits, ids, folders))
    return Choice(photos[0], captions[0], split, image_id, folder, _without(others, ids + folders))


def listed(columns: Iterable[str], most: int = 40) -> str:
    columns = [repr(name[:60]) for name in columns]
    return ", ".join(columns[:most]) + ", ..." * (len(columns) > most)


def _without(columns: Columns, taken: Columns) -> Columns:
    return [column for column in columns if column not in taken]


def _named(table: Table, columns: Columns, name: str | None) -> Columns:
    """The column of that name or number, or else those whose names only add to it."""
    if name is None:
        return []
    name = str(name).strip()
    if name.isdecimal() and name not in table.columns and 0 < int(name) <= len(columns):
        return [columns[int(name) - 1]]
    steps = re.escape(name).replace(r"\.", r"\.(.+\.)?")
    longer = rf"{steps}[\W_]*\d*(\..+)?"  # by a number or an inner field
    for pattern in (re.escape(name), f"(?i){longer}", rf"(?i).+\.{longer}"):
        if found := [column for column in columns if re.fullmatch(pattern, column.name)]:
            return found
    raise NoCaptionsError(f"{table}: there is no column {name!r}. It has: {listed(table.columns)}")


def _photo_columns(columns: Columns) -> Columns:
    local = [column for column in columns if column.photos and not column.has_urls]
    known = sorted(local, key=lambda column: -photo_rank(column.name))
    found = (
        [column for column in local if column.photos[0].folder]  # the file's format says so
        or [column for column in local if column.has_photos]
        or [column for column in columns if column.has_photos]
        or [column for column in known[:1] if photo_rank(column.name)]
        or [column for column in local if column.has_ids and column.name.isdecimal()]  # no header
    )
    return [column for column in found if photo_rank(column.name) > VAGUE] or found


def _split_columns(columns: Columns) -> Columns:
    def holds_splits(column: Column) -> bool:
        known = list(map(split_name, column.texts))
        return any(known) and (all(known) or column.plain_name in SPLITS)

    by_name = [column for column in columns if column.plain_name == "split" and column.sample]
    return by_name or list(filter(holds_splits, columns))


def _has_text(column: Column, table: Table) -> bool:
    if column.sample and not column.has_words:
        return False
    if not table.is_metadata or column.rank >= TEXT:
        return True
    # A library's other texts are dates, or are about the photo's people, regions and albums.
    outer, _, inner = column.name.rpartition(".")
    is_own = caption_rank(inner) >= TEXT or "caption" in column.plain_name
    return column.has_sentences and (is_own or not (outer or type(column.sample[0]) is list))


def _caption_columns(columns: Columns, are_named: bool) -> Columns:
    if any(column.has_sentences for column in columns):
        # A column that is named for captions stays in the running, whatever it holds.
        return _by_name(
            [
                x
                for x in columns
                if x.has_sentences
                or x.rank == CAPTION
                or (x.is_text and (x.rank == TEXT or are_named))
            ]
        )
    # There are only labels. Those of an unknown name are read if they are all that there is.
    if known := [x for x in columns if x.rank >= (REMARK if x.is_text else TEXT)]:
        return [max(known, key=lambda column: column.rank)]
    labels = [x for x in columns if x.is_text] or [x for x in columns if x.has_words]
    return [] if labels[1:] else labels


def _by_name(columns: Columns) -> Columns:
    """Only `caption`, or else `text` or its like, unless it has kin such as `caption_de`.

    Fields go by their outermost name, or by their own if they are all in one record.
    """
    steps = {column: column.name.split(".") for column in columns}
    step = 0 if len({outer for outer, *_ in steps.values()}) > 1 else -1
    for rank in CAPTION, TEXT:
        match [x for x in columns if CAPTION_WORDS[rank] & set(words_in(steps[x][step]))]:
            case [only] if caption_rank(steps[only][step]) == rank and only.has_sentences:
                return [only]
            case [_, *_]:
                break
    return columns


def _may_be_output(column: Column) -> bool:
    """Whether a model may have written it. "caption" may be the reference, so it settles nothing.

    A poor model writes one word, or always the same words. One constant word is a label.
    """
    if OUTPUT.fullmatch(column.plain_name) or column.rank == CAPTION:
        return True
    is_label = not column.is_text and " " not in "".join(column.texts)
    return not (is_label or column.has_ids or NOT_OUTPUT.search(column.name))


def _locates(column: Column, photos: Column) -> bool:
    """Karpathy's `filepath`, or the photos' whole paths beside their bare names."""
    if column.has_photos:
        return not column.has_urls and column.content == photos.content
    return column.plain_name in FOLDERS
