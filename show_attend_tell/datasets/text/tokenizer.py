"""Captions to words, as coco-caption's Penn Treebank tokenizer cuts them, without Java."""

import functools
import re
import unicodedata
from typing import Any

from .markers import without_markers

DOTTED_I = "i\u0307"  # what Python makes of "İ".lower()

_SHORTENED = r"([a-z]\.)+|(mr|mrs|ms|dr|st|jr|mt|ft|rd|ave|blvd|inc|co|etc|vs)\."
_PLAIN = re.compile(r"[a-z ]*\.? *")
_NEEDS_TREEBANK = re.compile(rf"cannot|gonna|wanna|gotta|gimme|lemme|\b({_SHORTENED})")
_ASCII_FORMS = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "‐": "-", "‑": "-"})
_BRACKETS = {"(": "-lrb-", ")": "-rrb-", "[": "-lsb-", "]": "-rsb-", "{": "-lcb-", "}": "-rcb-"}
_BRACKET_NAMES = frozenset(_BRACKETS.values())
_ABBREVIATION = re.compile(_SHORTENED)
_CLITICS = frozenset(["'s", "'re", "'m", "'ve", "'ll", "'d", "'n", "'n'", "'em"])
_PUNCTUATION = "'`\".?!,:;-"


def tokenize(caption: str) -> list[str]:
    """Lower-case words without punctuation or markers. Letters of every script are kept.

    >>> tokenize("A dog's ball (red), in the café.")
    ['a', 'dog', "'s", 'ball', 'red', 'in', 'the', 'café']
    """
    return [token for token in treebank_tokens(caption) if token not in _BRACKET_NAMES]


def treebank_tokens(caption: str) -> list[str]:
    """`tokenize`, but with brackets kept as "-lrb-" and so on, as coco-caption scores them."""
    text = without_markers(caption).lower().replace(DOTTED_I, "i")
    if _PLAIN.fullmatch(text) and not _NEEDS_TREEBANK.search(text):
        return text.rstrip(" .").split()  # nine captions in ten, and many times faster
    if not text.isascii():
        text = "".join(map(_space_for_punctuation, unicodedata.normalize("NFC", text)))
    tokens = []
    for token in _treebank().tokenize(text + " ."):  # so that a last "st." keeps its full stop
        token = _BRACKETS.get(token, token)
        if token in _CLITICS or token in _BRACKET_NAMES or _ABBREVIATION.fullmatch(token):
            tokens.append(token)
        elif stripped := token.strip(_PUNCTUATION):
            tokens.append(stripped)
    return tokens


def _space_for_punctuation(character: str) -> str:
    character = character.translate(_ASCII_FORMS)
    foreign = not character.isascii() and unicodedata.category(character).startswith("P")
    return " " if foreign and character not in "·״׳" else character  # these stand inside words


@functools.cache
def _treebank() -> Any:
    from nltk.tokenize import TreebankWordTokenizer  # slow to import, and needs no data

    return TreebankWordTokenizer()
