"""Grids → captions, tags and agreement, in one graph that Python and both exports share."""

import math
from typing import Any, NamedTuple

import tensorflow as tf

from ..datasets.text.vocabulary import Vocabulary
from ..encoders import Encoder
from ..model import teacher_forcing
from ..model.generation import CompiledSearch, Generated, best_captions
from ..model.generator import CaptionGenerator
from ..search.options import Decoding
from ..search.rules import Rules
from ..support.errors import InputError
from .agreement import agreement
from .lexicon import Lexicon
from .nouns import Nouns
from .reading import as_names, explained_with_names
from .slots import Slots
from .tagger import Sight, Tagger, tags
from .vocabulary import NamedVocabulary


class Naming(NamedTuple):
    """What is known of N photos and their K captions, beside the words."""

    tags: tf.Tensor  # (N, tags): tokens, the likeliest first, and then <NULL>
    tag_probabilities: tf.Tensor
    agreement: tf.Tensor  # (N, K)


class Writer:
    """A decoder on its own. It has no tags, and cannot tell whether a caption agrees."""

    names_things = False

    def __init__(self, model: CaptionGenerator, vocabulary: Vocabulary) -> None:
        self.model, self.vocabulary = model, vocabulary

    def write(self, grids: tf.Tensor, **options: Any) -> tuple[Generated, Naming]:
        """`options` are those of the model's `generate`."""
        out = self.model.generate(grids, **options)
        return out, _nothing_known(out.beams.scores)

    def read(self, grids: tf.Tensor, captions: tf.Tensor) -> tuple[list[tf.Tensor], Naming]:
        """Each word's log-probability, α and β, for given captions (N, T+1)."""
        steps = teacher_forcing.explained(self.model, grids, captions)
        return steps, _nothing_known(steps[0][:, :1])


class NamingWriter(Writer):
    names_things = True

    def __init__(
        self, model: CaptionGenerator, vocabulary: Vocabulary, encoder: Encoder, lexicon: Lexicon
    ) -> None:
        if (photo_head := encoder.photo_head()) is None:
            raise InputError(f"naming needs SigLIP 2 in the encoder, which is {encoder.name}")
        if type(model).generate is not CaptionGenerator.generate:
            raise InputError("naming has its own search, so it cannot use this model's generate()")
        super().__init__(model, NamedVocabulary(vocabulary, lexicon))
        self._tagger = Tagger(lexicon, photo_head)
        self._nouns = Nouns(self.vocabulary)  # type: ignore[arg-type]
        self._compiled = CompiledSearch(model, self._search)

    def write(self, grids: tf.Tensor, **options: Any) -> tuple[Generated, Naming]:
        return self._compiled(grids, None, options, options.pop("rules"))

    def read(self, grids: tf.Tensor, captions: tf.Tensor) -> tuple[list[tf.Tensor], Naming]:
        sight = self._tagger.see(grids)
        tokens = as_names(captions, self._nouns, sight)
        steps = explained_with_names(self.model, grids, tokens, self._nouns, sight)
        return steps, self._naming(sight, tokens[:, None, 1:], steps[0][:, None])

    def _search(
        self, grids: tf.Tensor, mask: None, options: Decoding, rules: Rules, seed: int | tf.Tensor
    ) -> tuple[Generated, Naming]:
        sight = self._tagger.see(grids)
        slots = Slots(self._nouns, sight, rules)
        out = best_captions(self.model, grids, mask, options, rules, seed, slots.search)
        return out, self._naming(sight, out.beams.tokens, out.beams.log_probs)

    def _naming(self, sight: Sight, tokens: tf.Tensor, log_probs: tf.Tensor) -> Naming:
        names, probabilities = tags(sight)
        agreed = agreement(self._nouns, sight, tokens, log_probs)
        return Naming(self.model.vocab_size + 2 * names, probabilities, agreed)


def _nothing_known(scores: tf.Tensor) -> Naming:
    return Naming(tf.cast(scores[:, :0], tf.int32), scores[:, :0], tf.ones_like(scores) * math.nan)
