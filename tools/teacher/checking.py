"""SigLIP 2 looks at each picture, and a caption that it does not bear out is dropped."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from more_itertools import chunked, substrings

import show_attend_tell as sat
from show_attend_tell.datasets.text.tokenizer import tokenize
from show_attend_tell.encoders.features.cache import FeatureCache
from show_attend_tell.naming.nouns import PERSONS
from show_attend_tell.naming.text_cache import embedded

WORST_RANK = 1000  # among the lexicon's 20,000 names, of the best thing that a caption names
SAME_PICTURE = 0.96  # the cosine of two pictures
MOST_INDECENT = 0.1  # the cosine of a picture and one of these
INDECENT = ["a photo of a naked person.", "a nude painting.", "a photo of a person in underwear."]


class Checker:
    """It goes through the feature cache, in int8, so training finds the pictures encoded."""

    def __init__(self, held_out: Sequence[Path]) -> None:
        captioner = sat.Captioner.load(int8=True)
        self._cache, writer = FeatureCache(captioner.encoder), captioner.writer()
        self._tagger, self._forms = writer.tagger, writer.vocabulary.forms
        self._forms |= dict.fromkeys(PERSONS.split(), self._forms["person"])
        self._held_out = np.array([photo for photo, _ in self._looks(held_out)])
        indecent = np.float32(embedded(INDECENT))
        self._indecent = indecent / np.linalg.norm(indecent, axis=1, keepdims=True)

    def checked(self, captions: dict[Path, list[str]]) -> list[list[str]]:
        """Those of each picture's captions that are to be trained on."""
        kept = []
        for (photo, chances), texts in zip(
            self._looks([*captions]), captions.values(), strict=True
        ):
            is_held_out = (self._held_out @ photo).max() > SAME_PICTURE
            is_usable = not is_held_out and (self._indecent @ photo).max() < MOST_INDECENT
            kept.append([x for x in texts if is_usable and self.rank(x, chances) <= WORST_RANK])
        return kept

    def rank(self, caption: str, chances: np.ndarray) -> int:
        """How many names fit the picture better than any in the caption. 0 if it has none."""
        phrases = map(" ".join, substrings(tokenize(caption)))
        names = [self._forms[x] // 2 for x in phrases if x in self._forms]
        return int((chances > chances[names].max()).sum()) if names else 0

    def _looks(self, paths: Sequence[Path]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Each picture's vector, and each name's chance."""
        for places in chunked(self._cache.fill(paths), 64):
            matches = self._tagger.match(np.float32(self._cache.read(places)))  # type: ignore[arg-type]
            yield from zip(matches.photos.numpy(), matches.chances.numpy(), strict=True)
