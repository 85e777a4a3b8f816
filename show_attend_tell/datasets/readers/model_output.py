"""What this program writes: `caption --json`'s lines, and COCO's results format."""

from typing import Any

from ..table import Table
from .file import File

_BESIDE_THE_CAPTION = ("tags", "boxes", "other_samples", "unknown_words", "author")


def read_model_output(file: File) -> list[Table]:
    lines, top = file.json_values, file.json
    if lines and all(_is_captioned(x.value) or _has_only(x.value, "image", "error") for x in lines):
        table = Table(file.path, "jsonl", output_of="caption")
        table.skipped = [table.at(n, x["error"]) for n, x, _ in lines if not _is_captioned(x)]
        done = {n: x for n, x, _ in lines if _is_captioned(x)}
        records = [{k: x[k] for k in x if k not in _BESIDE_THE_CAPTION} for x in done.values()]
        return [table.fill(records, list(done))]
    if isinstance(top, list) and top and all(_has_only(x, "image_id", "caption") for x in top):
        captioned = {str(x["image_id"]) for x in top if isinstance(x["caption"], str)}
        if len(captioned) == len(top):
            return [Table(file.path, "json", unit="record", output_of="evaluate").fill(top)]
    return []


def _is_captioned(record: Any) -> bool:
    """The score is a log-probability, which tells it from a rating in someone's data."""
    if not (isinstance(record, dict) and record.keys() >= {"image", "caption", "score"}):
        return False
    return record.get("author") == "person" or (
        isinstance(record["score"], float) and record["score"] <= 0
    )


def _has_only(record: Any, *keys: str) -> bool:
    return isinstance(record, dict) and record.keys() == set(keys)
