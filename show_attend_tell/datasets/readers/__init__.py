"""A reader gives a file's table, or None if the format is not its own.

The content decides the format, and the file's name does not.
"""

from pathlib import Path

from ..read_options import ReadOptions
from ..table import NoCaptionsError, Table
from .coco import read_coco
from .delimited import read_delimited
from .file import TextFile
from .json_tables import read_json_tables
from .label_studio import read_label_studio
from .parquet import read_parquet
from .spaced import read_spaced
from .spreadsheet import read_spreadsheet
from .text import read_head

TEXT_READERS = read_label_studio, read_coco, read_json_tables, read_spaced, read_delimited


def read_tables(path: Path, options: ReadOptions) -> list[Table]:
    head = read_head(path)
    if head.startswith(b"PAR1\x15"):
        return [read_parquet(path)]
    if head.startswith(b"PK") and (sheets := read_spreadsheet(path)):
        return sheets
    file = TextFile(path, options)
    for reader in TEXT_READERS:
        if table := reader(file):
            return [table]
    raise NoCaptionsError(
        f"{path}: no captions were found. Each row needs a photo's name and a caption, separated "
        "by a comma, semicolon, tab, | or space"
    )
