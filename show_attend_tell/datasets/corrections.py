"""The table of `caption --csv`, with its downloads and sidecars: a person's corrections win."""

from itertools import chain
from unicodedata import normalize
from zlib import crc32

from more_itertools import flatten

from .cells import texts_in
from .grouping import grouped
from .source import Source

STAMP = "author_stamp"  # who wrote a row's caption, and its checksum then: "model 1a2b3c4d"


def checksum(text: str) -> str:
    """It is the same whatever an editor does to line ends, spaces and the form of accents."""
    words = normalize("NFC", " ".join(text.split()))
    return f"{crc32(words.encode(errors='replace')):08x}"


def apply_corrections(sources: list[Source]) -> bool:
    """If these are such files, leave each photo its newest: a correction before a draft."""
    columns = [x.table.columns.get(STAMP) for x in sources if x.table.part != "sidecars, .txt"]
    if not columns or not all(columns):
        return False
    stamps = [stamp.split() for stamp in texts_in(columns)]
    # A stamp also has the checksums of the captions that its own replaced.
    stamped = set(flatten(stamps))
    outdated = {x for author, *sums in stamps for x in (sums if author == "model" else sums[1:])}
    rows = grouped(
        (source.photo_of(ref), texts) for source in sources for ref, texts in source.rows
    )
    for first, *others in rows.values():
        texts = {checksum(text): text for text in chain(first, *others)}
        by_age = grouped(((key in stamped, key in outdated), text) for key, text in texts.items())
        first[:] = by_age[min(by_age)] if texts else []
        for other in others:
            other.clear()
    return True
