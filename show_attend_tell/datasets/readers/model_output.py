"""Tables that this program writes: `caption --json`'s lines, and COCO's results format."""

import re

from more_itertools import all_unique

from ..table import NoCaptionsError, Table

# A log-probability, and not a rating in someone's data. A person's caption and a failure have none.
_SCORE = re.compile(r"-\d|0$|None")


def check_use(table: Table, is_named: bool, is_data: bool) -> None:
    """A model's captions are no data, and the search of a folder passes over them."""
    match table.columns:
        case {"image": _, "caption": _, "score": scores} if table.format == "jsonl" and all(
            _SCORE.match(str(score)) for score in scores
        ):
            if is_data or not is_named:
                raise NoCaptionsError(
                    f"{table}: it is the output of `caption --json`, and not data"
                )
            errors = zip(table.places, table.columns.get("error", []), strict=False)
            table.rejected.update(place for place, error in errors if error)
        case {"image_id": ids, "caption": [str(), *_], **rest} if (
            table.format == "json" and not rest and all_unique(map(str, ids))
        ):
            shape = "it has the shape of a model's results"
            if not is_named:
                raise NoCaptionsError(f"{table}: {shape}. To read it, name the file itself")
            if is_data:  # people's captions come in this shape too
                table.warn(f"{shape}. Make sure that people wrote or checked it")
