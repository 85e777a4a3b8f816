"""A user's own names, added to a lexicon with no training."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..support.errors import InputError
from . import text_cache
from .lexicon import NO_KIND, Entry, Lexicon, description, inflected
from .vocabulary import LONGEST_NAME, spelled

MOST_NAMES, MOST_LETTERS = 10_000, 200
FAMILIARITY = 8.0  # above any word's, so that it wins over the lexicon's name for the same thing


def checked(names: Iterable[str]) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"names must be a list, such as ['kea', 'tui'], and is {names!r}")
    found = {}
    if len(names := list(names)) > MOST_NAMES:
        raise InputError(f"there are {len(names):,} names, and the most is {MOST_NAMES:,}")
    for name in names:
        if isinstance(name, str) and len(name) > MOST_LETTERS:
            raise InputError(f"a name has at most {MOST_LETTERS} letters, unlike {name[:40]!r}…")
        if not (isinstance(name, str) and 0 < len(spelled(name).split()) <= LONGEST_NAME):
            raise InputError(f"a name is a text of 1 to {LONGEST_NAME} words, unlike {name!r}")
        found[spelled(name)] = " ".join(name.split())
    return list(found.values())


def with_names(lexicon: Lexicon, names: list[str]) -> Lexicon:
    """Each new name is taken to be of the same kind as the entry that means most nearly that."""
    if not names:
        return lexicon
    entries = [_entry(name, lexicon) for name in names]
    vectors = text_cache.embedded([description(entry) for entry in entries])
    for i, vector in enumerate(vectors):
        products = np.einsum("ew,w->e", lexicon.vectors, vector, dtype=np.float32)
        kind = lexicon.entries[np.argmax(products / lexicon.lengths)].kind
        entries[i] = entries[i]._replace(kind=kind, familiarity=FAMILIARITY)
    return lexicon.extended(entries, vectors)


def to_json(lexicon: Lexicon) -> dict[str, Any]:
    """What a run folder keeps: the user's names with their vectors, so that it needs no download.

    A kind is kept by name, since the package's lexicon may grow.
    """
    first = len(lexicon.entries) - lexicon.own
    kinds = [*(entry.name for entry in lexicon.entries), None]
    names = [
        entry._asdict() | {"kind": kinds[entry.kind], "vector": vector.tobytes().hex()}
        for entry, vector in zip(lexicon.entries[first:], lexicon.vectors[first:], strict=True)
    ]
    return {"own_names": names}


def from_json(record: Mapping[str, Any]) -> Lexicon:
    lexicon, names = Lexicon.read(), [dict(name) for name in record["own_names"]]
    vectors = [np.frombuffer(bytes.fromhex(name.pop("vector")), np.int8) for name in names]
    entries = [Entry(**x)._replace(kind=lexicon.rows.get(x["kind"], NO_KIND)) for x in names]
    return lexicon.extended(entries, np.stack(vectors)) if names else lexicon


def _entry(name: str, lexicon: Lexicon) -> Entry:
    return lexicon.entries[lexicon.rows[name]] if name in lexicon.rows else inflected(name)
