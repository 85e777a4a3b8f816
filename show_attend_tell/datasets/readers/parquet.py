"""Parquet, with photos named in it or embedded as Hugging Face does: {"bytes": …, "path": …}."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...support.errors import InputError, check_limit
from ...support.files import cache_folder
from ...support.progress import progress
from ..table import MAX_CELLS, Table
from .photo_store import store_photo

MAX_ROWS = 5_000_000
MAX_GROUP_BYTES = 2 * 1024**3
MAX_TEXT_BYTES = 256 * 1024**2
BATCH_ROWS = 64


def read_parquet(path: Path) -> Table:
    try:
        records = list(_records(path))
    except Exception as error:  # a damaged file can raise nearly anything
        raise InputError(f"{path}: this Parquet file cannot be read: {error}") from None
    return Table(path, "parquet", "row").fill(enumerate(records, 1))


def _records(path: Path) -> Iterator[dict]:
    from pyarrow.parquet import ParquetFile  # slow to import

    with path.open("rb") as content:
        file, text_bytes = ParquetFile(content), 0
        kinds = {field.name: str(field.type) for field in file.schema_arrow}
        embedded = [name for name in kinds if "binary" in kinds[name]]
        # Lists of numbers, such as embeddings, are large and never captions.
        plain = [x for x, kind in kinds.items() if not re.search("binary|list(?!.*string)", kind)]
        _check_size(file.metadata)
        batches = file.iter_batches(BATCH_ROWS, columns=plain + embedded, use_threads=False)
        for batch in progress(
            batches, f"Reading {path.name}", total=file.metadata.num_rows // BATCH_ROWS + 1
        ):
            for column in batch.select(plain).columns:
                is_packed = hasattr(column, "dictionary")  # as pandas' categories are
                text_bytes += (column.dictionary_decode() if is_packed else column).nbytes
            check_limit(text_bytes, MAX_TEXT_BYTES, "bytes of text")
            for record in batch.to_pylist():
                yield record | {name: _stored(record[name]) for name in embedded}


def _check_size(metadata: Any) -> None:
    """A few bytes can stand for very many, so the file's own counts are checked first."""
    check_limit(metadata.num_rows, MAX_ROWS, "rows")
    texts = 0
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        check_limit(group.total_byte_size, MAX_GROUP_BYTES, "bytes in a row group")
        chunks = map(group.column, range(group.num_columns))
        texts += sum(chunk.num_values for chunk in chunks if chunk.physical_type == "BYTE_ARRAY")
    check_limit(texts, MAX_CELLS, "cells")


def _stored(cell: Any, name: Any = None) -> Any:
    match cell:
        case list():
            return list(map(_stored, cell))
        case {"bytes": content}:
            return _stored(content, cell.get("path")) or cell.get("path")
        case bytes():
            try:
                return cell.decode()  # some programs store text as bytes, and no photo is UTF-8
            except UnicodeDecodeError:
                return store_photo(cache_folder() / "photos", cell, name or "")
    return cell
