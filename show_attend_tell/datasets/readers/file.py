"""A text file as the readers see it: decoded once, and parsed once if it is JSON."""

import re
from pathlib import Path
from typing import Any

from ..read_options import ReadOptions
from ..table import NoCaptionsError
from .text import JSON_START, json_values, read_text

SAMPLE_LINES = 200

# Markdown's fence round a pasted file, and the line that tells Excel the separator.
_WRAPPING = re.compile(r"\A(```|\"?sep=).*|(?<=\n)```\s*\Z")
_ESCAPED_BYTES = re.compile(r"(?<!\\)\\u00[c-f][\da-f](?:\\u00[89ab][\da-f])+")


class TextFile:
    def __init__(self, path: Path, options: ReadOptions) -> None:
        text = _WRAPPING.sub("", read_text(path, options.encoding))
        if '"creation_timestamp"' in text:  # Instagram and Facebook escape UTF-8's bytes one by one
            text = _ESCAPED_BYTES.sub(_as_utf8, text)
        if not text.strip():
            raise NoCaptionsError(f"{path}: the file is empty")
        self.path, self.photo_folder = path, options.images or path.parent
        self.lines = text.split("\n")
        self.values = list(json_values(path, text)) if JSON_START.match(text) else []  # by line
        self.json: Any = self.values[0][1] if len(self.values) == 1 else None


def _as_utf8(escapes: re.Match) -> str:
    return bytes.fromhex(escapes[0].replace("\\u00", "")).decode(errors="replace")
