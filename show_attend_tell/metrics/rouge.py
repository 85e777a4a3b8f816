"""ROUGE-L (Lin 2004), with coco-caption's conventions."""

from collections.abc import Sequence

from .ngrams import Sentence

BETA = 1.2


def rouge_l(candidate: Sentence, references: Sequence[Sentence]) -> float:
    """The F-measure of the best precision and the best recall over the references."""
    common = [(_longest_common(candidate, r), len(r)) for r in references]
    if not any(length for length, _ in common):
        return 0.0
    precision = max(length for length, _ in common) / len(candidate)
    recall = max(length / size for length, size in common if size)
    return (1 + BETA**2) * precision * recall / (recall + BETA**2 * precision)


def _longest_common(first: Sentence, second: Sentence) -> int:
    above = [0] * (len(second) + 1)
    for word in first:
        row = [0]
        for j, other in enumerate(second):
            row.append(above[j] + 1 if word == other else max(above[j + 1], row[j]))
        above = row
    return above[-1]
