"""The captions of one table, with the checks that every format shares."""

from pathlib import Path

from ..support.errors import InputError
from .columns import Choice, choose_columns, listed
from .markup import without_html
from .names import LANGUAGES
from .photo_finder import Matches, PhotoRef
from .read_options import ReadOptions
from .rows import read_rows
from .table import NoCaptionsError, Table
from .text.markers import without_markers

# What is taken out of captions, once more than this share of them has it. A stray "&amp;" in a
# published set stays, since its scores must stay comparable.
_CLEANERS = ("Start and end markers", without_markers, 0), ("HTML tags", without_html, 0.01)


class Source:
    def __init__(self, table: Table, options: ReadOptions, split: str | None) -> None:
        _check_faults(table, len(table.places))
        choice, is_output = choose_columns(table, options), options.use == "candidates"
        rows = read_rows(table, choice, split, is_output)
        _check_faults(table, len(rows))
        captions = [caption for _, texts in rows for caption in texts]
        if not captions:
            raise NoCaptionsError(f"{table}: it holds no captions")
        for what, clean, share in _CLEANERS:
            if (count := sum(clean(x) != x for x in captions)) > share * len(captions):
                table.notices.append(f"{table}: {what} are dropped from {count:,} captions")
                rows = [(photo, list(map(clean, texts))) for photo, texts in rows]
        if not choice.captions.has_sentences and not is_output:
            table.warn(f"its captions look like labels or one repeated text: {captions[0][:60]!r}")
        _warn_of_doubts(table, choice)
        self.table, self.choice, self.rows = table, choice, rows
        self.account = [f"{table}: {_describe(choice)}"]
        self.matches: Matches = {}  # the photos that were found, if any were sought

    def photo_of(self, ref: PhotoRef) -> Path:
        """Its file if that was found, and else its name."""
        return self.matches[ref].photos[0] if ref in self.matches else Path(ref.name)


def _describe(choice: Choice) -> str:
    """Which columns were used, and which were passed over."""
    roles = zip(("photos", "captions", "splits"), choice[:3], strict=True)
    used = ", ".join(f"{role} from {listed(column.members)}" for role, column in roles if column)
    unused = listed((column.name for column in choice.others), most=12)
    return f"{used}; passed over {unused}" if unused else used


def _warn_of_doubts(table: Table, choice: Choice) -> None:
    if table.rejected:
        table.warn(f"{len(table.rejected):,} rejected, precanned or failed captions are left out")
    if "<image>" in "".join(choice.captions.texts):
        table.warn("some captions have <image> in them, and may be a chat's questions")
    for column in choice.others:
        if column.plain_name in LANGUAGES and len(languages := set(column.texts)) > 1:
            table.warn(f"its rows mix the languages {listed(sorted(languages))}")


def _check_faults(table: Table, rows: int) -> None:
    """A stray line is a slip. Many of them mean that the file is not understood."""
    if (faults := len(table.faults)) and (rows < 3 or faults > max(1, rows / 100)):
        raise InputError(table.faults[0] + f" ({faults:,} rows have faults)" * (faults > 1))
    if not rows:
        raise NoCaptionsError(f"{table}: it has no rows that name a photo")
