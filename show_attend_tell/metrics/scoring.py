"""All the metrics of a set of captions, with confidence intervals."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from more_itertools import split_into

from ..datasets.text.scripts import lack_spaces, space_characters
from ..datasets.text.tokenizer import treebank_tokens
from .bleu import bleu, bleu_counts
from .cider import CiderD
from .rouge import rouge_l

RESAMPLES = 1000
NAMES = (
    "bleu_1", "bleu_2", "bleu_3", "bleu_4", "rouge_l", "cider",
    "bleu_1_no_bp", "bleu_2_no_bp", "bleu_3_no_bp", "bleu_4_no_bp",
)  # fmt: skip


class Scores:
    """One caption for each photo, measured against that photo's references."""

    def __init__(self, candidates: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        sides = candidates, list(chain(*references))
        self.by_character = any(map(lack_spaces, sides))
        self.candidates, flat = map(self._tokenize, sides)
        self.references = list(split_into(flat, map(len, references)))
        both, cider = (self.candidates, self.references), CiderD(self.references)
        self.cider_by_photo = np.hstack([cider.scores([c], r) for c, r in zip(*both, strict=True)])
        self._rouge = np.array(list(map(rouge_l, *both)))
        self._counts = np.array(list(map(bleu_counts, *both)))

    def summary(self) -> dict[str, float]:
        return dict(zip(NAMES, self._values(slice(None)).tolist(), strict=True))

    def intervals(self, minus: "Scores | None" = None) -> dict[str, list[float]]:
        """95% intervals, by bootstrap over photos. CIDEr's n-gram weights stay as they are.

        With `minus`, another model's scores on the same photos, they are of the difference.
        """
        random, count = np.random.default_rng(0), len(self.candidates)
        draws = (random.integers(count, size=count) for _ in range(RESAMPLES))
        values = [self._values(x) - (minus._values(x) if minus else 0) for x in draws]
        return dict(zip(NAMES, np.percentile(values, [2.5, 97.5], axis=0).T.tolist(), strict=True))

    def _values(self, photos: np.ndarray | slice) -> np.ndarray:
        counts = self._counts[photos].sum(axis=0)
        means = self._rouge[photos].mean(), self.cider_by_photo[photos].mean()
        return np.hstack([bleu(counts), means, bleu(counts, brevity_penalty=False)])

    def _tokenize(self, captions: Sequence[str]) -> list[list[str]]:
        """Tokens of raw captions. A set that is tokenised already stays exactly as it is.

        Such a set shows itself by coming out unchanged, but for the odd full stop that the Stanford
        tokenizer took for an abbreviation's.
        """
        captions = list(map(space_characters, captions)) if self.by_character else captions
        tokens, given = list(map(treebank_tokens, captions)), list(map(str.split, captions))
        changed = [(new, old) for new, old in zip(tokens, given, strict=True) if new != old]
        only_stops = all(new == [word.rstrip(".") for word in old] for new, old in changed)
        return given if only_stops and len(changed) <= len(captions) / 500 else tokens
