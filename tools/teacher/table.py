"""`data/world/captions.tsv`: a row for each picture that the teacher has seen."""

import csv
import io

from show_attend_tell.support import files

from .sources import WORLD, Picture, read_sources

TABLE = WORLD / "captions.tsv"


def read_table() -> dict[str, tuple[Picture, list[str]]]:
    """By the picture's name. It has no captions if it was dropped."""
    if not TABLE.exists():
        return {}
    sources = {source.name: source for source in read_sources()}
    rows = csv.DictReader(TABLE.read_text("utf-8").splitlines(), delimiter="\t")
    pairs = ((Picture(sources[x["source"]], x["path"], ""), x["captions"]) for x in rows)
    return {x.name: (x, captions.split("|") if captions else []) for x, captions in pairs}


def write_table(table: dict[str, tuple[Picture, list[str]]]) -> None:
    rows = sorted((x.source.name, x.path, "|".join(captions)) for x, captions in table.values())
    writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
    writer.writerows([("source", "path", "captions"), *rows])
    files.write_text(TABLE, text.getvalue())
