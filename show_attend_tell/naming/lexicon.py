"""Things that can be seen, each with its kind and its SigLIP 2 text embedding.

The package's own is in `pretrained/lexicon/`, and `python -m tools.lexicon` makes it. `names.tsv`
has a row for each meaning, and a word's commonest comes first. `vectors.npz` has their embeddings,
in 8 bits, and the mean vector of some everyday photos.
"""

import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..support import files

FORMAT_VERSION = 1
FOLDER = Path(__file__).parents[1] / "pretrained" / "lexicon"
NO_KIND = -1


class Entry(NamedTuple):
    name: str  # "" for a picture of nothing, such as a blank frame
    plural: str
    article: str  # "a" or "an", or "some" for what is not counted or has no singular
    kind: int = NO_KIND  # the row of its general kind: that of "snake" for "king snake"
    familiarity: float = 0.0  # how often people write it, on the Zipf scale


class Lexicon:
    """A word with two meanings has two entries, and is one of the `names`."""

    def __init__(
        self, entries: Sequence[Entry], vectors: np.ndarray, mean_photo: np.ndarray, own: int = 0
    ) -> None:
        self.mean_photo = mean_photo
        self.entries, self.vectors = list(entries), vectors  # int8, of any length
        self.own = own  # how many of the last entries a user has added
        self.rows: dict[str, int] = {}  # of each name's commonest meaning
        for row, entry in enumerate(self.entries):
            self.rows.setdefault(entry.name, row)
        self.names = [self.entries[row] for row in self.rows.values()]
        self.ids = {entry.name: i for i, entry in enumerate(self.names)}

    @property
    def own_entries(self) -> list[Entry]:
        return self.entries[len(self.entries) - self.own :]

    @functools.cached_property
    def lengths(self) -> np.ndarray:
        return np.sqrt(np.einsum("ew,ew->e", self.vectors, self.vectors, dtype=np.float32))

    @functools.cached_property
    def lineages(self) -> np.ndarray:
        """(entries, depth): the ids of each entry's name, its kind's, and so on up; then -1."""
        kinds = np.array([*(entry.kind for entry in self.entries), NO_KIND])
        ids = np.array([*(self.ids[entry.name] for entry in self.entries), -1], np.int32)
        rows, columns = np.arange(len(self.entries)), list[np.ndarray]()
        while (rows != NO_KIND).any():
            repeated = np.any([ids[rows] == column for column in columns], axis=0)
            columns.append(np.where(repeated, -1, ids[rows]))
            rows = kinds[rows]
        return np.stack(columns, axis=1)

    def extended(self, entries: Sequence[Entry], vectors: np.ndarray) -> "Lexicon":
        joined = np.concatenate([self.vectors, vectors])
        return Lexicon([*self.entries, *entries], joined, self.mean_photo, self.own + len(entries))

    @classmethod
    def read(cls, folder: Path = FOLDER) -> "Lexicon":
        arrays = files.read_arrays(path := folder / "vectors.npz")
        files.check_version({"format_version": int(arrays["format_version"])}, FORMAT_VERSION, path)
        rows = (x.split("\t") for x in (folder / "names.tsv").read_text("utf-8").splitlines()[1:])
        entries = [Entry(x[0], x[1], x[2], int(x[3]), float(x[4])) for x in rows]
        return cls(entries, arrays["vectors"], arrays["mean_photo"])


def in_8_bits(vectors: np.ndarray) -> np.ndarray:
    """Only a vector's direction counts, so no scale is kept."""
    return np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)


def description(entry: Entry, kind: str = "") -> str:
    """The text whose embedding stands for an entry. `kind` tells a rare meaning from the others."""
    thing = entry.name if entry.article == "some" else f"{entry.article} {entry.name}"
    return f"a photo of {thing}, a type of {kind}." if kind else f"a photo of {thing}."


def inflected(name: str) -> Entry:
    """A name with its plural and its article.

    >>> inflected("osprey")[:3], inflected("sunglasses")[:3]
    (('osprey', 'ospreys', 'an'), ('sunglasses', 'sunglasses', 'some'))
    """
    if (
        name.endswith("s")
        and not name.endswith(("ss", "us", "is"))
        and _english().singular_noun(name)
    ):
        return Entry(name, name, "some")
    return Entry(name, _english().plural_noun(name), article_of(name))


def article_of(name: str) -> str:
    return _english().a(name).split()[0].lower()


@functools.cache
def _english() -> Any:
    import inflect  # takes seconds, and the package's own names do without it

    return inflect.engine()
