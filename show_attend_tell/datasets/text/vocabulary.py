"""Words and their ids."""

import collections
import io
import pickle
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NoReturn

from ...support.errors import InputError
from ...support.files import PathLike
from .scripts import close_gaps, count_characters, lack_spaces, space_characters
from .tokenizer import DOTTED_I, tokenize
from .tokens import END, NULL, START

RESERVED = ("<NULL>", "<START>", "<END>")
UNKNOWN_WORD = "<UNK>"


class Vocabulary:
    """A list of words, in which a word's place is its id.

    >>> vocabulary = Vocabulary.build(["A dog runs.", "A cat."])
    >>> vocabulary.decode(vocabulary.encode("a dog flies"))
    ['a', 'dog', '<UNK>']
    """

    def __init__(self, words: Sequence[str]) -> None:
        self.words = tuple(words)
        if self.words[:3] != RESERVED or not all(isinstance(word, str) for word in self.words):
            raise InputError(f"a vocabulary is a list of words that starts with {RESERVED}")
        self._ids = {word: i for i, word in enumerate(self.words)}
        self.unknown_id = self._ids.get(UNKNOWN_WORD)
        # The words themselves show how their captions were cut, so nothing else is saved.
        self._longest = max(map(count_characters, self.words))
        dotted = {word.replace(DOTTED_I, "i"): word for word in self.words if DOTTED_I in word}
        self._older_spellings = {new: old for new, old in dotted.items() if new not in self}

    def __len__(self) -> int:
        return len(self.words)

    def __contains__(self, word: str) -> bool:
        return word in self._ids

    @classmethod
    def build(cls, captions: Iterable[str], min_count: int | None = None) -> "Vocabulary":
        """The words seen `min_count` times: by default 5, or fewer if there are few captions."""
        return cls(RESERVED).extended(captions, min_count)

    def extended(self, captions: Iterable[str], min_count: int | None = None) -> "Vocabulary":
        """This vocabulary with new words after its own, commonest first."""
        captions = list(captions)
        if min_count is None:
            min_count = 5 if len(captions) >= 10_000 else 2 if len(captions) >= 1_000 else 1
        if lack_spaces(captions):
            captions = list(map(space_characters, captions))
        counts = collections.Counter(word for caption in captions for word in tokenize(caption))
        common = sorted((-count, word) for word, count in counts.items() if count >= min_count)
        wanted = [UNKNOWN_WORD, *(word for _, word in common)]
        return Vocabulary([*self.words, *(word for word in wanted if word not in self)])

    def tokenize(self, text: str) -> list[str]:
        """The words of `text`, cut and spelled as this vocabulary's captions were.

        >>> Vocabulary.build(["一只狗在跑"]).tokenize("一只狗")
        ['一', '只', '狗']
        >>> Vocabulary.build(["一只 狗 在 跑"]).tokenize("一只狗")
        ['一只', '狗']
        """
        if text.isascii() and not self._older_spellings:
            return tokenize(text)
        words = tokenize(space_characters(text) if self.is_by_character else text)
        if self._longest > 1 and close_gaps(text) == text:  # else a tokenizer has cut it already
            words = [part for word in words for part in self._known_parts(word)]
        return [self._older_spellings.get(word, word) for word in words]

    def join(self, words: Iterable[str]) -> str:
        """Words as text. Characters that were cut apart are written together again."""
        text = " ".join(words)
        return close_gaps(text) if self.is_by_character else text

    @property
    def is_by_character(self) -> bool:
        return self._longest == 1

    def _known_parts(self, run: str) -> Iterator[str]:
        """Characters with no spaces → the longest known words, from left to right."""
        pieces, start = [run] if run in self else space_characters(run).split(), 0
        while start < len(pieces):
            ends = range(min(start + 2 * self._longest + 1, len(pieces)), start, -1)
            end = next((end for end in ends if "".join(pieces[start:end]) in self), start + 1)
            yield "".join(pieces[start:end])
            start = end

    def encode(self, caption: str) -> list[int]:
        """Ids from `<START>` to `<END>`."""
        ids = [START]
        for word in self.tokenize(caption):
            found = self._ids.get(word, self.unknown_id)
            if found is None:
                raise InputError(f"{word!r} is not in this vocabulary, which has no {UNKNOWN_WORD}")
            ids.append(found)
        return [*ids, END]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The words up to the first `<END>`."""
        words = []
        for i in map(int, ids):
            if i == END:
                break
            if i not in (NULL, START):
                words.append(self.words[i])
        return words

    @classmethod
    def from_tf1_pickle(cls, path: PathLike) -> "Vocabulary":
        """Read the original code's `word_to_idx.pkl`, without running any code from it."""
        content = io.BytesIO(Path(path).read_bytes())
        try:
            ids = _DataUnpickler(content, encoding="utf-8").load()
            if not isinstance(ids, dict) or sorted(ids.values()) != list(range(len(ids))):
                raise ValueError("it does not number words from 0")
            return cls(sorted(ids, key=ids.__getitem__))
        except Exception as error:  # a broken pickle can raise nearly anything
            raise InputError(f"{path}: not a word_to_idx.pkl: {error}") from None


class _DataUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(f"it asks to run {module}.{name}")
