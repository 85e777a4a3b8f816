"""Label Studio's JSON export. Its CSV and JSON-MIN exports are ordinary tables."""

from ...support.errors import InputError
from ..grouping import grouped
from ..table import Table
from .file import TextFile


def read_label_studio(file: TextFile) -> Table | None:
    tasks = file.json if isinstance(file.json, list) else [task for _, task in file.values]
    match tasks:
        case [{"data": dict(), "annotations": list()}, *_]:
            try:
                records = [{"data": task["data"], **_typed(task)} for task in tasks]
            except (AttributeError, KeyError, TypeError):
                raise InputError(f"{file.path}: its annotations are not Label Studio's") from None
            return Table(file.path, "label-studio", "task").fill(enumerate(records, 1))
    return None


def _typed(task: dict) -> dict[str, list]:
    """What people typed, under each text box's name. Predictions stay out."""
    results = [
        x for done in task["annotations"] if not done.get("was_cancelled") for x in done["result"]
    ]
    # A text about one region has that region's id or its outline, and is no caption.
    regions = {result.get("id") for result in results if result.get("type") != "textarea"} - {None}
    return grouped(
        (result["from_name"], result["value"]["text"])
        for result in results
        if result.get("id") not in regions and list(result.get("value", ())) == ["text"]
    )
