from collections import Counter
from collections.abc import Hashable, Sequence

from more_itertools import sliding_window

Sentence = Sequence[Hashable]  # words, or their ids
ORDERS = (1, 2, 3, 4)


def count_ngrams(sentence: Sentence, n: int) -> Counter[tuple]:
    return Counter(sliding_window(sentence, n))
