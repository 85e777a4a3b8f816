"""Caption metrics, equal to coco-caption's and on its scale (0.25, not 25)."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any

from more_itertools import collapse

from ..datasets.text.markers import without_markers
from ..datasets.text.scripts import BY_CHARACTER_NOTICE
from ..support.errors import InputError
from ..support.progress import say
from .meteor import meteor_score
from .scoring import Scores

Captions = Mapping[Any, str | Sequence[str]]


def score(
    candidates: Captions,
    references: Captions,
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
        given, known = list(collapse(candidate)), list(collapse(references.get(photo, [])))
        if len(given) != 1:
            raise InputError(f"photo {photo} has {len(given)} candidate captions, and needs one")
        if not known:
            raise InputError(f"photo {photo} has a candidate caption but no references")
        guesses += given
        truths.append(known)
    scores = Scores(guesses, truths)
    if any(without_markers(caption) != caption for caption in chain(guesses, *truths)):
        say("Start and end markers are dropped from the captions")
    if scores.by_character:
        say(BY_CHARACTER_NOTICE)
    return summarize(scores, meteor)


def summarize(scores: Scores, meteor: bool) -> dict[str, float]:
    summary = scores.summary()
    if meteor:
        summary["meteor"] = meteor_score(scores.candidates, scores.references)
    return summary
