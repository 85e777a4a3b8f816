"""CIDEr-D (Vedantam et al. 2015), with coco-caption's conventions."""

import collections
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .ngrams import MAX_N, Sentence, count_ngrams

SIGMA = 6.0


class _Vector(NamedTuple):
    weights: dict[tuple, float]  # tf-idf
    norms: list[float]  # one for each n
    length: int


class CiderD:
    """Weighs n-grams by how few photos of a corpus have them in a reference."""

    def __init__(self, corpus: Iterable[Sequence[Sentence]]) -> None:
        self._photos_with: collections.Counter[tuple] = collections.Counter()
        photos = 0
        for references in corpus:
            self._photos_with.update({ngram for r in references for ngram in count_ngrams(r)})
            photos += 1
        self._log_photos = math.log(photos)

    def scores(self, candidates: Iterable[Sentence], references: Sequence[Sentence]) -> list[float]:
        """Each candidate's score against the references of one photo."""
        targets = [self._vector(reference) for reference in references]
        return [
            10 * sum(_similarity(vector, target) for target in targets) / len(targets)
            for vector in map(self._vector, candidates)
        ]

    def _vector(self, sentence: Sentence) -> _Vector:
        weights, squares = {}, [0.0] * MAX_N
        for ngram, count in count_ngrams(sentence).items():
            weights[ngram] = count * (self._log_photos - math.log(self._photos_with.get(ngram, 1)))
            squares[len(ngram) - 1] += weights[ngram] ** 2
        return _Vector(weights, [math.sqrt(s) for s in squares], len(sentence))


def _similarity(candidate: _Vector, reference: _Vector) -> float:
    """The mean over n of a clipped cosine, discounted by the difference in length."""
    total = 0.0
    for ngram in sorted(candidate.weights.keys() & reference.weights.keys()):
        n, wanted = len(ngram) - 1, reference.weights[ngram]
        if wanted:
            clipped = min(candidate.weights[ngram], wanted)
            total += clipped * wanted / (candidate.norms[n] * reference.norms[n])
    return total / MAX_N * math.exp(-((candidate.length - reference.length) ** 2) / (2 * SIGMA**2))
