"""CIDEr-D (Vedantam et al. 2015), with coco-caption's conventions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, hypot, log
from statistics import fmean

from .ngrams import ORDERS, Sentence, count_ngrams

SIGMA = 6.0

Vector = dict[tuple, float]  # the tf-idf of each n-gram, for one n


class CiderD:
    """Weighs n-grams by how few photos of a corpus have them in a reference."""

    def __init__(self, corpus: Iterable[Sequence[Sentence]]) -> None:
        self._photos, self._photos_with = 0, Counter[tuple]()
        for references in corpus:
            self._photos += 1
            self._photos_with.update(
                {ngram for r in references for n in ORDERS for ngram in count_ngrams(r, n)}
            )

    def scores(self, candidates: Iterable[Sentence], references: Sequence[Sentence]) -> list[float]:
        """Each candidate's score against the references of one photo.

        That is a mean over n and over the references, discounted by the difference in length.
        """
        targets = list(map(self._vectors, references))
        return [
            10
            * fmean(
                fmean(map(_cosine, vectors, wanted)) * exp(-0.5 * ((length - size) / SIGMA) ** 2)
                for size, wanted in targets
            )
            for length, vectors in map(self._vectors, candidates)
        ]

    def _vectors(self, sentence: Sentence) -> tuple[int, list[Vector]]:
        """With the sentence's length."""
        return len(sentence), [
            {
                ngram: count * log(self._photos / self._photos_with.get(ngram, 1))
                for ngram, count in count_ngrams(sentence, n).items()
            }
            for n in ORDERS
        ]


def _cosine(candidate: Vector, reference: Vector) -> float:
    """Clipped, so that saying a word again and again gains nothing."""
    shared = sum(
        min(candidate[x], reference[x]) * reference[x] for x in candidate if x in reference
    )
    return shared and shared / hypot(*candidate.values()) / hypot(*reference.values())
