"""A search in which names take the place of the decoder's wrong nouns.

A slot is a pair of tokens after the decoder's own, for a name's singular and its plural. The first
slot holds the photo's subject, and the others the names that the user's steering mentions. Where
the decoder would say a noun that the photo does not bear out, a slot gets that noun's probability.
The decoder then reads the nearest noun that it knows, and goes on. Compare Lu et al., "Neural Baby
Talk", 2018, whose decoder is trained to leave such slots.
"""

import math

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END
from ..layers.ops import IMPOSSIBLE
from ..search.beams import Beams, beam_search
from ..search.loop import Stepper
from ..search.rules import Rules
from ..search.sampling import Sampling
from .articles import with_articles
from .nouns import Nouns
from .phrases import EITHER, PLURAL, SINGULAR, Grammar, Phrase
from .subject import find_subject
from .tagger import Sight
from .trimming import kept_lengths, trimmed

LAST_RESORT = -30.0  # what a refused word costs. It is finite, so that steering can overrule it
EARLY_END = math.log(0.3)  # what it costs to end without a name that is due
BEGUN, HAS_A_NOUN, NAMED = range(3)  # how far a caption has come


class Slots:
    def __init__(self, nouns: Nouns, sight: Sight, rules: Rules) -> None:
        self._nouns, self._grammar, self._size = nouns, Grammar(nouns), len(nouns.roots)
        asked_for = {token for phrase in (rules.prefix, *rules.required) for token in phrase}
        self._mentioned = sorted({(x - self._size) // 2 for x in asked_for if x >= self._size})
        self._subject = subject = find_subject(nouns, sight, nouns.allowed_names(rules.banned))
        self._refused = subject.refused & ~np.isin(np.arange(self._size), list(asked_for))

        others = tf.zeros_like(subject.row[:, None]) + nouns.name_rows[self._mentioned]
        rows = tf.concat([subject.row[:, None], others], axis=1)  # (N, slots)
        self._names = tf.repeat(tf.gather(nouns.lexicon.lineages[:, 0], rows), 2, axis=1)
        self._stand_ins = tf.reshape(nouns.stand_ins(rows, sight), [-1, 2 * rows.shape[1]])
        self._is_subject = np.arange(2 * rows.shape[1]) < 2

        # A mentioned name is taken for the subject if the decoder would read the two alike.
        is_like = tf.gather(subject.names_it, self._stand_ins, batch_dims=1)
        is_like |= tf.reduce_any(self._stand_ins[..., None] == self._stand_ins[:, None, :2], -1)
        is_noun = np.append(nouns.is_thing | nouns.is_person, np.ones_like(self._is_subject))
        names_it = tf.concat([subject.names_it, is_like], axis=1)
        self._progress = tf.where(
            names_it, NAMED, np.array(is_noun, np.int32) * HAS_A_NOUN
        )  # by token

    def search(
        self,
        decoder: Stepper,
        beam_size: int,
        max_length: int,
        length_penalty: float,
        rules: Rules,
        sampling: Sampling | None,
    ) -> Beams:
        """`beam_search`, with the tokens of a `NamedVocabulary` in its rules and its result."""
        options = beam_size, max_length, length_penalty, self._with_slots(rules), sampling
        beams = beam_search(self._around(decoder, len(rules.prefix)), *options)
        if not (sampling or rules.required):
            fewest = max(len(rules.prefix), rules.min_length)
            lengths = kept_lengths(beams, self._nouns, self._subject, fewest)
            beams = trimmed(beams, lengths, length_penalty)
        slots = tf.maximum(beams.tokens - self._size, 0)
        names = self._size + 2 * tf.gather(self._names, slots, batch_dims=1) + slots % 2
        tokens = tf.where(beams.tokens < self._size, beams.tokens, names)
        return beams._replace(tokens=with_articles(tokens, self._nouns, rules))

    def _around(self, decoder: Stepper, dictated: int) -> Stepper:
        def step(t: tf.Tensor, tokens: tf.Tensor, state: tuple) -> tuple:
            (inner, phrase, progress), is_name = state, tokens >= self._size
            stand_ins = tf.gather(self._stand_ins, tf.maximum(tokens - self._size, 0), batch_dims=1)
            words = tf.where(is_name, stand_ins, tokens)
            phrase = self._grammar.after(phrase, words)
            progress = tf.maximum(progress, tf.gather(self._progress, tokens, batch_dims=1))

            log_probs, inner, maps = decoder.step(t, words, inner)
            refused = tf.gather(self._refused, progress, batch_dims=1)
            refused |= self._grammar.faults(phrase) | (is_name[..., None] & self._nouns.is_thing)
            slots = self._log_probs_of_slots(tf.exp(log_probs), refused, phrase, progress)
            owes_a_name = self._subject.is_due[:, None] & (progress != NAMED)
            is_early = owes_a_name[..., None] & (np.arange(self._size) == END)
            costs = tf.where(refused, LAST_RESORT, tf.where(is_early, EARLY_END, 0.0))
            log_probs += tf.where(t < dictated, 0.0, costs)
            return tf.concat([log_probs, slots], axis=-1), (inner, phrase, progress), maps

        first = decoder.state, Phrase.first(decoder.photos), tf.fill([decoder.photos], BEGUN)
        return decoder._replace(step=step, state=first)

    def _log_probs_of_slots(
        self, chances: tf.Tensor, refused: tf.Tensor, phrase: Phrase, progress: tf.Tensor
    ) -> tf.Tensor:
        """(N, K, 2 · slots). They get what the refused words had, and what `<UNK>` had."""
        spare = 1 - tf.reduce_sum(tf.where(refused, 0.0, chances), axis=-1)
        plural = tf.reduce_sum(tf.where(refused & self._nouns.is_plural, chances, 0.0), axis=-1)
        shares = [
            tf.where(phrase.number == number, spare, tf.where(phrase.number == EITHER, share, 0.0))
            for number, share in ((SINGULAR, spare - plural), (PLURAL, plural))
        ]
        given = tf.tile(tf.stack(shares, axis=-1), [1, 1, 1 + len(self._mentioned)])
        if self._mentioned:  # such a name is also welcome wherever its stand-in is
            own = tf.gather(chances, self._stand_ins, axis=2, batch_dims=1)
            given = tf.where(self._is_subject, given, tf.maximum(given, own))
        first_words = tf.gather(self._nouns.parts[:, 0], self._names)
        given = tf.where(self._grammar.faults_of_names(phrase, first_words), 0.0, given)
        log_probs = tf.math.log(tf.clip_by_value(given, math.exp(LAST_RESORT), 1.0))
        is_shut = (progress == NAMED) | ~self._subject.is_found[:, None]
        return tf.where(is_shut[..., None] & self._is_subject, IMPOSSIBLE, log_probs)

    def _with_slots(self, rules: Rules) -> Rules:
        """A banned name that has no slot needs no rule, since it is never the subject."""
        slots = {
            self._size + 2 * name + plural: self._size + 2 * slot + plural
            for slot, name in enumerate(self._mentioned, start=1)
            for plural in (0, 1)
        }

        def slotted(phrase: tuple[int, ...]) -> tuple[int, ...]:
            return tuple(slots.get(token, token) for token in phrase)

        banned = [x for x in rules.banned if all(y < self._size or y in slots for y in x)]
        return rules._replace(
            prefix=slotted(rules.prefix),
            required=tuple(map(slotted, rules.required)),
            banned=tuple(map(slotted, banned)),
        )
