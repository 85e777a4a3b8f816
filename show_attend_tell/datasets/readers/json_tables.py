"""Any other JSON: records, JSON Lines, {photo: captions}, and each of pandas' orientations."""

from itertools import zip_longest
from typing import Any

from more_itertools import all_equal, one

from ..dataset import split_name
from ..grouping import grouped
from ..names import caption_rank, photo_rank
from ..photo_names import MENTIONS_PHOTO, is_id, is_photo_name
from ..table import Table
from .file import TextFile
from .grid import fill_from_grid, has_photo


def read_json_tables(file: TextFile) -> Table | None:
    table = Table(file.path, "json", "record")
    match file.json:
        case [*rows] if set(map(type, rows)) == {list}:
            return fill_from_grid(table, rows)
        case {"images": [{"sentences": _}, *_]}:
            table.format = "karpathy"
    if file.json is not None and not _is_record(file.json):
        return table.fill(enumerate(_records(file.json), 1))
    return Table(file.path, "jsonl").fill(file.values) if file.values else None


def _records(top: Any) -> list:
    match top:
        case list():
            return top
        case {"columns": list(header), "data": [list(), *_] as rows}:  # pandas' "split"
            named = zip(map(str, header), map(list, zip_longest(*rows)), strict=False)
            return _records({"index": top.get("index"), **dict(named)})
    # A list under each split's name, or one under any name, as Karpathy's {"images": [records]}.
    is_by_split = all(split_name(key) and type(x) in (list, dict) for key, x in top.items())
    parts = {key: _records(x) for key, x in top.items() if is_by_split or _has_records(key, x)}
    if len(parts) == 1 and not split_name(*parts):
        return one(parts.values())
    if parts:
        return [{"split": key, **x} if type(x) is dict else x for key in parts for x in parts[key]]
    # {column: [cells]}, or pandas' {column: {index: cell}}.
    columns = {key: dict(enumerate(x)) if type(x) is list else x for key, x in top.items()}
    columns = {key: cells for key, cells in columns.items() if cells and type(cells) is dict}
    if not has_photo(top) and any(map(_is_column, columns, columns.values())):
        if not all_equal(len(x) for x in top.values() if type(x) is list):
            return [top]  # one record, with lists in it
        rows = grouped((i, (key, x)) for key in columns for i, x in columns[key].items())
        return [{"index": index, **dict(row)} for index, row in rows.items()]
    # {photo: captions}, {photo: record}, or pandas' "index".
    return [{"key": key, **(x if type(x) is dict else {"caption": x})} for key, x in top.items()]


def _is_record(value: Any) -> bool:
    """Whether it has a field that names one photo, so that the others are about that photo."""
    fields = value if type(value) is dict else {}
    names = [str(x) for key, x in fields.items() if photo_rank(key) and type(x) in (int, str)]
    return bool(names) and (has_photo(names) or any(map(caption_rank, fields)))


def _has_records(key: str, value: Any) -> bool:
    records = value if type(value) is list and not (is_photo_name(key) or key.isdecimal()) else []
    return any(
        type(x) is dict and (_is_record(x) or MENTIONS_PHOTO.search(str(x))) for x in records
    )


def _is_column(name: str, cells: dict) -> bool:
    """Whether it is named like one, or all of its cells or all of their indices are photos."""
    if caption_rank(name) or (photo_rank(name) and not is_id(name)):
        return True
    return any(all(map(is_photo_name, map(str, side))) for side in (cells, cells.values()))
