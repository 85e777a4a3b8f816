"""Grids → captions, tags and agreement, in one graph that Python and both exports share."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ..datasets.text.vocabulary import Vocabulary
from ..encoders import Encoder
from ..model.generation import CompiledSearch, Generated, best_captions
from ..model.generator import CaptionGenerator
from ..search.options import Decoding
from ..search.rules import Rules
from ..support.errors import InputError
from .agreement import agreement
from .forms import Forms
from .lexicon import Lexicon
from .nouns import Nouns
from .reading import as_names, explained_with_names
from .slots import Slots
from .subject import Subjects
from .tagger import Matches, Tagger
from .tags import Tags
from .vocabulary import NamedVocabulary


class Naming(NamedTuple):
    """What is known of N photos and their K captions, beside the words."""

    tags: tf.Tensor  # (N, tags): tokens, the likeliest first, and then <NULL>
    tag_probabilities: tf.Tensor
    agreement: tf.Tensor  # (N, K)


class NamingWriter:
    beam_size = 6  # a refused noun ends its beam, and a narrow search is then left with nonsense

    def __init__(
        self, model: CaptionGenerator, vocabulary: Vocabulary, encoder: Encoder, lexicon: Lexicon
    ) -> None:
        if (photo_head := encoder.photo_head()) is None:
            raise InputError(f"naming needs SigLIP 2 in the encoder, which is {encoder.full_name}")
        if type(model).generate is not CaptionGenerator.generate:
            raise InputError("naming has its own search, so it cannot use this model's generate()")
        if vocabulary.unknown_id is None:
            raise InputError("naming needs a vocabulary with <UNK>, whose place the names take")
        self.model, self.vocabulary = model, NamedVocabulary(vocabulary, lexicon)
        self.tagger = Tagger(lexicon, photo_head)
        self.nouns = nouns = Nouns(self.vocabulary, self.tagger)
        self._subjects, self._forms, self._tags = Subjects(nouns), Forms(nouns), Tags(nouns)
        self._compiled = CompiledSearch(model, self._search)

    def write(self, grids: tf.Tensor, **options: Any) -> tuple[Generated, Naming]:
        """`options` are those of the model's `generate`."""
        return self._compiled(grids, None, options, options.pop("rules"))

    def read(self, grids: tf.Tensor, captions: tf.Tensor) -> tuple[list[tf.Tensor], Naming]:
        """Each word's log-probability, α and β, for given captions (N, T+1)."""
        matches = self.tagger.match(grids)
        tokens = as_names(captions, self._forms, matches)
        steps = explained_with_names(self.model, grids, tokens, self._forms, matches)
        return steps, self._naming(matches, tokens[:, None, 1:], steps[0][:, None], Rules())

    def _search(
        self, grids: tf.Tensor, mask: None, options: Decoding, rules: Rules, seed: int | tf.Tensor
    ) -> tuple[Generated, Naming]:
        matches = self.tagger.match(grids)
        slots = Slots(self._forms, self._subjects.find(matches, self._is_banned(rules)), rules)
        out = best_captions(self.model, grids, mask, options, rules, seed, slots.search)
        return out, self._naming(matches, out.beams.tokens, out.beams.log_probs, rules)

    def _naming(
        self, matches: Matches, tokens: tf.Tensor, log_probs: tf.Tensor, rules: Rules
    ) -> Naming:
        tags = self._tags.find(matches, tokens[:, 0], self._is_banned(rules))
        return Naming(*tags, agreement(self.nouns, matches, tokens, log_probs))

    def _is_banned(self, rules: Rules) -> np.ndarray:
        """(names,): true for a name that is banned in either form."""
        tokens = [phrase[0] for phrase in rules.banned if len(phrase) == 1]
        singulars = np.arange(self.model.vocab_size, len(self.vocabulary), 2)
        return np.isin(singulars, tokens) | np.isin(singulars + 1, tokens)
