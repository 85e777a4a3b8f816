"""Corpus BLEU (Papineni et al. 2002), with coco-caption's conventions."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import ior

import numpy as np

from .ngrams import ORDERS, Sentence, count_ngrams


def bleu_counts(candidate: Sentence, references: Sequence[Sentence]) -> np.ndarray:
    """Matched and all n-grams, for each n. Last, the closest reference's length and its own."""
    pairs = []
    for n in ORDERS:
        own = count_ngrams(candidate, n)
        most_in_one = reduce(ior, (count_ngrams(reference, n) for reference in references))
        pairs.append(((own & most_in_one).total(), own.total()))
    closest = min(sorted(map(len, references)), key=lambda size: abs(size - len(candidate)))
    return np.array([*pairs, (closest, len(candidate))])


def bleu(counts: np.ndarray, brevity_penalty: bool = True) -> list[float]:
    """BLEU-1 to 4 from the sum of `bleu_counts` over a corpus."""
    ratios = (counts[:, 0] + 1e-15) / (counts[:, 1] + 1e-9)
    penalty = np.exp(min(1 - ratios[-1], 0)) if brevity_penalty else 1
    return (penalty * np.cumprod(ratios[:-1]) ** (1 / np.array(ORDERS))).tolist()


def smoothed_bleu(candidates: Iterable[Sentence], references: Sequence[Sentence]) -> list[float]:
    """BLEU-4 of each of one photo's candidates (Lin and Och 2004).

    One is added to the counts from bigrams on, or most single sentences would score 0.
    """
    added = np.vstack([0, 1, 1, 1, 0])
    return [bleu(added + bleu_counts(candidate, references))[-1] for candidate in candidates]
