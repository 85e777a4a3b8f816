import collections
from collections.abc import Hashable, Sequence

Sentence = Sequence[Hashable]  # words, or their ids
MAX_N = 4


def count_ngrams(sentence: Sentence) -> collections.Counter[tuple]:
    """Every run of 1 to 4 words."""
    words = tuple(sentence)
    return collections.Counter(
        words[i : i + n] for n in range(1, MAX_N + 1) for i in range(len(words) - n + 1)
    )
