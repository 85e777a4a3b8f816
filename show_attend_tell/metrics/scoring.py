"""All the metrics of a set of captions, with confidence intervals."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..datasets.text.scripts import lack_spaces, space_characters
from ..datasets.text.tokenizer import treebank_tokens
from .bleu import bleu, bleu_counts
from .cider import CiderD
from .rouge import rouge_l

RESAMPLES = 1000


class Scores:
    """One caption for each photo, measured against that photo's references."""

    def __init__(self, candidates: Sequence[str], references: Sequence[Sequence[str]]) -> None:
        sides = [candidates, [caption for photo in references for caption in photo]]
        self.by_character = any(map(lack_spaces, sides))
        if self.by_character:
            sides = [list(map(space_characters, side)) for side in sides]
        self.candidates, flat = _tokenize_all(sides[0]), iter(_tokenize_all(sides[1]))
        self.references = [[next(flat) for _ in photo] for photo in references]
        pairs = list(zip(self.candidates, self.references, strict=True))
        cider = CiderD(self.references)
        self.cider_by_photo = np.array([cider.scores([c], r)[0] for c, r in pairs])
        self._rouge = np.array([rouge_l(c, r) for c, r in pairs])
        self._counts = np.array([bleu_counts(c, r) for c, r in pairs])

    def summary(self, photos: np.ndarray | slice = slice(None)) -> dict[str, float]:
        counts = self._counts[photos].sum(axis=0)
        return {
            **{f"bleu_{n}": float(x) for n, x in enumerate(bleu(counts), 1)},
            "rouge_l": float(self._rouge[photos].mean()),
            "cider": float(self.cider_by_photo[photos].mean()),
            **{f"bleu_{n}_no_bp": float(x) for n, x in enumerate(bleu(counts, False), 1)},
        }

    def intervals(self, minus: "Scores | None" = None) -> dict[str, list[float]]:
        """95% intervals, by bootstrap over photos. CIDEr's n-gram weights stay as they are.

        With `minus`, another model's scores on the same photos, they are of the difference.
        """
        names = list(self.summary())
        values = np.array(list(self._resampled()))
        if minus is not None:
            values -= np.array(list(minus._resampled()))
        return dict(zip(names, np.percentile(values, [2.5, 97.5], axis=0).T.tolist(), strict=True))

    def _resampled(self) -> Iterator[list[float]]:
        random, count = np.random.default_rng(0), len(self.candidates)
        for _ in range(RESAMPLES):
            yield list(self.summary(random.integers(count, size=count)).values())


def _tokenize_all(captions: Sequence[str]) -> list[list[str]]:
    """Tokens of raw captions. A set that is tokenised already stays exactly as it is.

    Such a set shows itself by coming out unchanged, but for the odd full stop that the Stanford
    tokenizer took for an abbreviation's.
    """
    tokens, given = [treebank_tokens(c) for c in captions], [c.split() for c in captions]
    changed = [(new, old) for new, old in zip(tokens, given, strict=True) if new != old]
    only_stops = all(new == [word.rstrip(".") for word in old] for new, old in changed)
    return given if only_stops and len(changed) <= len(captions) / 500 else tokens
