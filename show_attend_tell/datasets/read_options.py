"""What the user said about how to read their captions."""

from pathlib import Path
from typing import Literal, NamedTuple


class ReadOptions(NamedTuple):
    caption_column: str | None = None  # a name, or a number from 1
    image_column: str | None = None
    split_column: str | None = None
    encoding: str | None = None
    images: Path | None = None
    use: Literal["data", "references", "candidates"] = "data"
    flag_prefix: str = "--"  # of the flags that a refusal advises
