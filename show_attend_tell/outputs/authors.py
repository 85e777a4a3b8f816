"""Who wrote a caption, and which of a photo's captions is the one to keep.

Beside each caption that we write goes a stamp, such as "model 1a2b3c4d": its author, its checksum,
and the checksums of people's earlier captions that it stands in for. A caption that no longer fits
its stamp has been corrected, and so has replaced the texts that the stamp names.
"""

import dataclasses
import re
from pathlib import Path
from typing import NamedTuple, Protocol

from ..datasets.corrections import checksum
from .viz.shown import Shown

# From the weakest claim to the strongest. A copy is a person's text that we took from elsewhere.
# An unknown one has no stamp and looks like the model's, so it is treated as a person's.
AUTHORS = MODEL, COPY, UNKNOWN, PERSON = "model", "copy", "unknown", "person"


def as_sentence(text: str) -> str:
    """With a capital letter and a full stop, in a script that has capitals.

    >>> as_sentence("a dog in Paris"), as_sentence("A dog."), as_sentence("一只狗")
    ('A dog in Paris.', 'A dog.', '一只狗')
    """
    return text[:1].title() + text[1:] + "." * (text[-1:].isalnum() and text != text.swapcase())


def looks_like_the_model(text: str) -> bool:
    return text == text.lower() and not re.search(r"[^\w '-]", text)


@dataclasses.dataclass
class Found:
    """A caption, as one file has it."""

    text: str
    path: Path
    stamp: str  # or PERSON, where only a person can have written it
    time: float = dataclasses.field(compare=False)
    needs_mending: bool = False

    def __post_init__(self) -> None:
        self.checksum = checksum(self.text)
        author, _, checksums = self.stamp.partition(" ")
        if author in AUTHORS and checksums.startswith(self.checksum):
            self.author = author
        else:
            self.author = UNKNOWN if not author and looks_like_the_model(self.text) else PERSON
            self.needs_mending |= bool(checksums)

    def __str__(self) -> str:
        return f"{self.text!r} in {self.path}"


class Entry(NamedTuple):
    """A photo's caption, as it goes into the outputs."""

    text: str
    author: str
    seen: Shown  # what the model makes of the photo
    doubtful: bool | None  # None where nothing judges that
    replaces: list[str]  # checksums

    @property
    def stamp(self) -> str:
        return " ".join([self.author, checksum(self.text), *self.replaces])


class Store(Protocol):
    def find(self, photo: str) -> Found | None: ...

    def add(self, photo: str, entry: Entry, before: Found | None) -> Path | None:
        """Keep the entry, unless the caption has changed since `before` was found.

        Returns the sidecar that has it now, if any.
        """


class Choice:
    """Which caption a photo keeps, if any, and which of the stores are due to get it."""

    def __init__(self, found: list[Found], stores: dict[Store, Found | None], overwrite: bool):
        found = [x for x in found if x.text]
        for x in found:
            if x.author == MODEL:
                _credit_the_model(found, x.text)
        self._outdated = {
            x.checksum
            for x in found
            if x.author != MODEL
            and (overwrite or any(x.checksum in y.stamp for y in found if y.checksum != x.checksum))
        }
        self.kept = None if overwrite else max(found, key=self._claim, default=None)
        if self.kept and self.kept.author == MODEL and not stores:
            self.kept = None  # nothing goes on from it, so the model speaks anew
        self.due = {store: x for store, x in stores.items() if overwrite or self._is_due(x)}
        self.is_new = bool(self.due or not stores)  # or else the photo is only drawn
        self.rivals = [
            x for store, x in stores.items() if x and store not in self.due and self._differs(x)
        ]

    def entry(self, seen: Shown, doubtful: bool | None, typed: str | None = None) -> Entry:
        """`seen` is the model's own caption, or its reading of one that is kept or typed."""
        if self.kept and self.kept.author != MODEL:
            return Entry(self.kept.text, COPY, seen, None, sorted(self._outdated))
        if typed and not self.kept:
            return Entry(typed, PERSON, seen, None, sorted(self._outdated))
        return Entry(seen.text, MODEL, seen, doubtful, sorted(self._outdated))

    def to_read(self, fresh: Shown, also_a_person_s: object) -> str | None:
        """The caption that is kept, if the model must read it to give its attention and scores."""
        if not self.kept:
            return None
        _credit_the_model([self.kept], fresh.text)
        is_other = as_sentence(text := self.kept.text) != as_sentence(fresh.text)
        return text if is_other and (also_a_person_s or self.kept.author == MODEL) else None

    def _claim(self, found: Found) -> tuple:
        return found.checksum not in self._outdated, AUTHORS.index(found.author), found.time

    def _differs(self, found: Found) -> bool:
        """Whether a person's caption is kept, and this is not it."""
        kept = self.kept
        return kept is not None and kept.author != MODEL and kept.checksum != found.checksum

    def _is_due(self, found: Found | None) -> bool:
        if found is None:
            return True
        if self._differs(found):
            is_ours = found.author in (MODEL, COPY)
            return is_ours or not found.text or found.checksum in self._outdated
        return found.needs_mending and bool(self.kept and self.kept.text == found.text)


def _credit_the_model(found: list[Found], text: str) -> None:
    for x in found:
        if x.author == UNKNOWN and x.text == text:
            x.author = MODEL
