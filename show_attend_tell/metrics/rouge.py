"""ROUGE-L (Lin 2004), with coco-caption's conventions."""

from collections.abc import Sequence

from rapidfuzz.distance import LCSseq

from .ngrams import Sentence

BETA = 1.2


def rouge_l(candidate: Sentence, references: Sequence[Sentence]) -> float:
    """The F-measure of the best precision and the best recall over the references."""
    common = [(length, len(r)) for r in references if (length := LCSseq.similarity(candidate, r))]
    if not common:
        return 0.0
    precision = max(common)[0] / len(candidate)
    recall = max(length / size for length, size in common)
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)
