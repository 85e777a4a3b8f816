"""Words and their ids."""

import pickle
from collections import Counter
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import takewhile
from pathlib import Path
from typing import NoReturn

from more_itertools import flatten

from ...support.errors import InputError
from ...support.files import PathLike
from .scripts import close_gaps, count_characters, lack_spaces, space_characters, words_pattern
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
        words = self.words = tuple(words)
        if words[:3] != RESERVED or not all(isinstance(word, str) for word in words):
            raise InputError(f"a vocabulary is a list of words that starts with {RESERVED}")
        self._ids = {word: i for i, word in enumerate(words)}
        self.unknown_id = self._ids.get(UNKNOWN_WORD)
        # The words themselves show how their captions were cut, so nothing else is saved.
        self.is_by_character = max(map(count_characters, words)) == 1
        self._unspaced = words_pattern(words)
        # A stored vocabulary may have kept the dot of İ, which the tokenizer drops.
        self._spellings = {x.replace(DOTTED_I, "i"): x for x in words if DOTTED_I in x}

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
        counts = Counter(flatten(map(tokenize, captions)))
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
        words = tokenize(space_characters(text) if self.is_by_character else text)
        if self._unspaced and close_gaps(text) == text:  # else a tokenizer has cut it
            words = self._unspaced.findall(" ".join(words))
        return [word if word in self else self._spellings.get(word, word) for word in words]

    def join(self, words: Iterable[str]) -> str:
        """Words as text. Characters that were cut apart are written together again."""
        text = " ".join(words)
        return close_gaps(text) if self.is_by_character else text

    def encode(self, caption: str) -> list[int]:
        """Ids from `<START>` to `<END>`."""
        ids = [START]
        for word in self.tokenize(caption):
            if (found := self._ids.get(word, self.unknown_id)) is None:
                raise InputError(f"{word!r} is not in this vocabulary, which has no {UNKNOWN_WORD}")
            ids.append(found)
        return [*ids, END]

    def decode(self, ids: Iterable[int]) -> list[str]:
        """The words up to the first `<END>`."""
        said = takewhile(lambda i: i != END, map(int, ids))
        return [self.words[i] for i in said if i not in (NULL, START)]

    @classmethod
    def from_tf1_pickle(cls, path: PathLike) -> "Vocabulary":
        """Read the original code's `word_to_idx.pkl`, without running any code from it."""
        content = BytesIO(Path(path).read_bytes())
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
