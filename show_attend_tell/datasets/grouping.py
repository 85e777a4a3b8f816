"""Values under their keys."""

from collections.abc import Iterable
from operator import itemgetter
from typing import TypeVar

from more_itertools import map_reduce

K = TypeVar("K")
V = TypeVar("V")


def grouped(pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    """
    >>> grouped([("dog", 1), ("cat", 2), ("dog", 3)])
    {'dog': [1, 3], 'cat': [2]}
    """
    return dict(map_reduce(pairs, itemgetter(0), itemgetter(1)))
