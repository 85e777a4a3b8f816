"""A decoder's words, and after them the lexicon's names."""

import re

from ..datasets.text.tokenizer import tokenize
from ..datasets.text.vocabulary import Vocabulary
from .lexicon import Lexicon

LONGEST_NAME = 8  # in words
# The package's own names are all like this, and so spare a start the import of NLTK.
_PLAIN = re.compile(r"\w([\w -]|'(?!(t|m|d|re|ve|ll)\b))*")


class NamedVocabulary(Vocabulary):
    """Name n has the ids V + 2n and, for its plural, V + 2n + 1. A whole name is one token."""

    def __init__(self, plain: Vocabulary, lexicon: Lexicon) -> None:
        vars(self).update(vars(plain))
        self.plain, self.lexicon = plain, lexicon
        forms = [form for entry in lexicon.names for form in (entry.name, entry.plural)]
        self.words = (*plain.words, *forms)
        self.spellings = list(map(spelled, forms))
        self.forms = {  # a singular wins over a plural that is spelled like it
            self.spellings[i]: i for i in (*range(1, len(forms), 2), *range(0, len(forms), 2))
        }
        self._ids = {form: len(plain) + i for form, i in self.forms.items()} | self._ids

    def tokenize(self, text: str) -> list[str]:
        """Words in a row are taken for a name only if the decoder lacks one of them."""
        words, tokens = self.plain.tokenize(text), []
        while words:
            runs = (words[:size] for size in range(min(LONGEST_NAME, len(words)), 1, -1))
            names = (run for run in runs if " ".join(run) in self.forms)
            run = next((x for x in names if not all(map(self.plain.__contains__, x))), words[:1])
            tokens.append(" ".join(run))
            words = words[len(run) :]
        return tokens

    def names_with(self, words: set[str]) -> list[int]:
        """The tokens of the names that have one of these words, in the singular or the plural."""
        return [
            len(self.plain) + 2 * n + plural
            for n, entry in enumerate(self.lexicon.names)
            if not words.isdisjoint(words_in(f"{entry.name} {entry.plural}"))
            for plural in (0, 1)
        ]


def words_in(text: str) -> list[str]:
    """For finding a word inside a name.

    >>> words_in("Cat's-paw"), words_in("T-shirt")
    (['cat', 's', 'paw'], ['t', 'shirt'])
    """
    return re.findall(r"\w+", text.lower())


def split_names(tokens: list[str]) -> tuple[list[str], list[int]]:
    """Each word, and the place of its token.

    >>> split_names(["a", "king snake", "sleeping"])
    (['a', 'king', 'snake', 'sleeping'], [0, 1, 1, 2])
    """
    pairs = [(word, i) for i, token in enumerate(tokens) for word in token.split(" ")]
    return [word for word, _ in pairs], [i for _, i in pairs]


def spelled(name: str) -> str:
    """A name as the tokenizer gives it.

    >>> spelled("Grevy's zebra")
    "grevy 's zebra"
    """
    if not _PLAIN.fullmatch(name := name.lower()):
        return " ".join(tokenize(name))
    return f"{name} ".replace("'s ", " 's ").replace("' ", " ").strip()
