"""Corpus BLEU (Papineni et al. 2002), with coco-caption's conventions."""

import collections
import functools
import operator
from collections.abc import Iterable, Sequence

import numpy as np

from .ngrams import MAX_N, Sentence, count_ngrams


def bleu_counts(candidate: Sentence, references: Sequence[Sentence]) -> list[int]:
    """Matched n-grams (4), all n-grams (4), the length, and the closest reference's length."""
    return _counts(candidate, references, _most_in_one(references))


def _most_in_one(references: Sequence[Sentence]) -> collections.Counter[tuple]:
    return functools.reduce(operator.ior, map(count_ngrams, references))


def _counts(
    candidate: Sentence, references: Sequence[Sentence], allowed: collections.Counter[tuple]
) -> list[int]:
    matched = [0] * MAX_N
    for ngram, count in (count_ngrams(candidate) & allowed).items():
        matched[len(ngram) - 1] += count
    length = len(candidate)
    closest = min((abs(len(r) - length), len(r)) for r in references)[1]
    return [*matched, *(max(length - n, 0) for n in range(MAX_N)), length, closest]


def bleu(counts: np.ndarray, brevity_penalty: bool = True) -> np.ndarray:
    """BLEU-1 to 4 from the sum of `bleu_counts` over a corpus."""
    matched, total, (length, closest) = counts[:MAX_N], counts[MAX_N:-2], counts[-2:]
    precisions = (matched + 1e-15) / (total + 1e-9)
    scores = np.cumprod(precisions) ** (1 / np.arange(1, MAX_N + 1))
    if brevity_penalty and length < closest:
        scores *= np.exp(1 - closest / max(length, 1e-9))
    return scores


def smoothed_bleu(candidates: Iterable[Sentence], references: Sequence[Sentence]) -> list[float]:
    """BLEU-4 of each of one photo's candidates (Lin and Och 2004).

    One is added to the counts from bigrams on, or most single sentences would score 0.
    """
    added, allowed = np.array([0, 1, 1, 1] * 2 + [0, 0]), _most_in_one(references)
    return [float(bleu(added + _counts(c, references, allowed))[-1]) for c in candidates]
