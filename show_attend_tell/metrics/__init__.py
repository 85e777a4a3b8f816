"""Caption metrics, equal to coco-caption's and on its scale (0.25, not 25)."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

from ..datasets.text.markers import markers_notice
from ..datasets.text.scripts import BY_CHARACTER_NOTICE
from ..support.errors import InputError
from ..support.progress import say
from . import meteor as meteor_program
from .scoring import Scores

__all__ = ["score"]


def score(
    candidates: Mapping[Any, str | Sequence[str]],
    references: Mapping[Any, str | Sequence[str]],
    *,
    meteor: bool = False,
) -> dict[str, float]:
    """BLEU-1 to 4 (`_no_bp`: without the brevity penalty), ROUGE-L, CIDEr-D, and METEOR if asked.

    Both arguments map a photo's id to raw captions. References with no candidate are left out.

    >>> round(score({1: "A dog runs."}, {1: ["a dog runs", "a pet"]})["bleu_3"], 6)
    1.0
    """
    if not candidates:
        raise InputError("there are no candidate captions to score")
    guesses, truths = [], []
    for photo, candidate in candidates.items():
        given, known = _as_list(candidate), _as_list(references.get(photo, []))
        if len(given) != 1:
            raise InputError(f"photo {photo} has {len(given)} candidate captions, and needs one")
        if not known:
            raise InputError(f"photo {photo} has a candidate caption but no references")
        guesses.append(given[0])
        truths.append(known)
    scores = Scores(guesses, truths)
    if notice := markers_notice(itertools.chain(guesses, *truths)):
        say(notice)
    if scores.by_character:
        say(BY_CHARACTER_NOTICE)
    return summarize(scores, meteor)


def summarize(scores: Scores, meteor: bool) -> dict[str, float]:
    summary = scores.summary()
    if meteor:
        summary["meteor"] = meteor_program.meteor(scores.candidates, scores.references)
    return summary


def _as_list(captions: str | Sequence[str]) -> list[str]:
    return [captions] if isinstance(captions, str) else list(captions)
