"""Two sets of captions for the same photos: how far their scores differ, and where."""

from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

import numpy as np

from .scoring import Scores


class Difference(NamedTuple):
    a: float
    b: float
    difference: float  # b − a
    interval: list[float]  # 95%, by a bootstrap that draws the same photos for both
    better: str | None  # "a" or "b", if the interval leaves 0 out


class Comparison:
    def __init__(
        self, a: Sequence[str], b: Sequence[str], references: Sequence[Sequence[str]]
    ) -> None:
        self.captions = a, b
        self.scores = Scores(a, references), Scores(b, references)

    def differences(self) -> dict[str, Difference]:
        a, b = map(Scores.summary, self.scores)
        return {
            x: Difference(
                a[x], b[x], b[x] - a[x], [low, high], "b" if low > 0 else "a" if high < 0 else None
            )
            for x, (low, high) in self.scores[1].intervals(minus=self.scores[0]).items()
        }

    def furthest_apart(self, count: int) -> dict[str, list[int]]:
        """For "a" and for "b", the photos on which its CIDEr-D leads by the most."""
        a, b = (scores.cider_by_photo for scores in self.scores)
        return {
            side: nlargest(count, np.flatnonzero(lead > 0).tolist(), key=lead.item)
            for side, lead in (("a", a - b), ("b", b - a))
        }
