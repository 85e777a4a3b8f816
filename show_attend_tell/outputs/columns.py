"""The columns of a table of captions, after the photo's name."""

import math

from ..datasets.corrections import STAMP
from .authors import MODEL, Entry

# These columns are not in every table, so someone may have added one of the same name. What we
# write into them has this form, also after a spreadsheet has saved it.
OUR_FORM = {
    "confidence": r"[\d.,]+",
    "doubtful": r"yes|no",
    "agreement": r"0[.,]\d+|[01]([.,]0+)?",
    "tags": r".+ \([01]\.\d\d\)",
}


def cells_of(entry: Entry) -> dict[str, str]:
    """What the model cannot tell has no column, and it does not judge a person's caption."""
    cells, seen = {"caption": entry.text}, entry.seen
    if entry.author == MODEL:
        cells["confidence"] = f"{seen.confidence:.3f}"
        if entry.doubtful is not None:
            cells["doubtful"] = "yes" if entry.doubtful else "no"
        if not math.isnan(seen.agreement):
            cells["agreement"] = f"{seen.agreement:.3f}"
    if seen.tags:
        cells["tags"] = ", ".join(f"{name} ({chance:.2f})" for name, chance in seen.tags)
    return cells | {STAMP: entry.stamp}
