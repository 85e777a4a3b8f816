"""Captions to words, as coco-caption's Penn Treebank tokenizer cuts them, without Java."""

import re
from unicodedata import normalize

import regex

from .markers import without_markers

DOTTED_I = "i\u0307"  # what Python makes of "İ".lower()

_SHORTENED = r"([a-z]\.)+|(mr|mrs|ms|dr|st|jr|mt|ft|rd|ave|blvd|inc|co|etc|vs)\."
_PLAIN = re.compile(r"[a-z ]*\.? *")
_NEEDS_TREEBANK = re.compile(rf"cannot|gonna|wanna|gotta|gimme|lemme|\b({_SHORTENED})")
_ASCII_FORMS = str.maketrans("’‘“”‐‑", "''\"\"--")
_BRACKET = re.compile("-[lr][rsc]b-")
_KEPT_WHOLE = re.compile(rf"{_SHORTENED}|'(s|re|m|ve|ll|d|n|n'|em)|{_BRACKET.pattern}")
_FOREIGN_PUNCTUATION = regex.compile(r"(?![\x00-\x7f·״׳])\p{P}")  # those three stand inside words
_PUNCTUATION = "'`\".?!,:;-"


def tokenize(caption: str) -> list[str]:
    """Lower-case words without punctuation or markers. Letters of every script are kept.

    >>> tokenize("A dog's ball (red), in the café.")
    ['a', 'dog', "'s", 'ball', 'red', 'in', 'the', 'café']
    """
    return [token for token in treebank_tokens(caption) if not _BRACKET.fullmatch(token)]


def treebank_tokens(caption: str) -> list[str]:
    """`tokenize`, but with brackets kept as "-lrb-" and so on, as coco-caption scores them."""
    text = without_markers(caption).lower().replace(DOTTED_I, "i")
    if _PLAIN.fullmatch(text) and not _NEEDS_TREEBANK.search(text):
        return text.rstrip(" .").split()  # nine captions in ten, and many times faster
    text = _FOREIGN_PUNCTUATION.sub(" ", normalize("NFC", text).translate(_ASCII_FORMS))
    from nltk.tokenize import TreebankWordTokenizer  # slow to import, and needs no data

    # The full stop is added so that a last "st." keeps its own.
    tokens = TreebankWordTokenizer().tokenize(text + " .", convert_parentheses=True)
    tokens = [
        x if _KEPT_WHOLE.fullmatch(x) else x.strip(_PUNCTUATION) for x in map(str.lower, tokens)
    ]
    return list(filter(None, tokens))
