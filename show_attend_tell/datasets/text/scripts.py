"""Scripts that put no spaces between words: Chinese, Japanese, Thai, Lao, Khmer and Burmese."""

from collections.abc import Iterable
from itertools import filterfalse

import regex
from more_itertools import ilen

LETTER = r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_CHARACTER = regex.compile(rf"(?={LETTER})\X")  # a letter with its vowel and tone marks
_GAP = regex.compile(rf"(?<={LETTER}) +(?={LETTER})")

BY_CHARACTER_NOTICE = (
    "The captions have no spaces between their words, so they are cut by character. "
    "To use a tokenizer of your own, put the spaces in with it"
)


def count_characters(text: str) -> int:
    """How many characters of these scripts the text has."""
    return 0 if text.isascii() else len(_CHARACTER.findall(text))


def space_characters(text: str) -> str:
    """
    >>> space_characters("2只dog在跑").split()
    ['2', '只', 'dog', '在', '跑']
    """
    return text if text.isascii() else _CHARACTER.sub(r" \g<0> ", text)


def words_pattern(words: Iterable[str]) -> regex.Pattern | None:
    """It cuts these scripts into the longest of the words that fit, and else by character."""
    known = list(filter(count_characters, words))
    pattern = rf"\L<known>(?!\p{{M}})|(?={LETTER})\X|(?:(?!{LETTER})\S)+"
    return regex.compile(pattern, known=known) if known else None


def close_gaps(text: str) -> str:
    return _GAP.sub("", text)


def lack_spaces(captions: Iterable[str]) -> bool:
    """Whether captions in these scripts are still as written, and no tokenizer has cut them.

    >>> lack_spaces(["一只狗在跑"]), lack_spaces(["一只 狗 在 跑"]), lack_spaces(["A dog"])
    (True, False, False)
    """
    written = list(filter(_CHARACTER.search, filterfalse(str.isascii, captions)))
    sample = written[:: len(written) // 2000 + 1]
    runs = list(filter(None, map(count_characters, " ".join(sample).split())))
    mostly_spaced = 2 * ilen(filter(_GAP.search, sample)) > len(sample)
    # Thai has spaces between its phrases, which are longer than any language's words.
    return sum(runs) > len(runs) * (5 if mostly_spaced else 2.5)
