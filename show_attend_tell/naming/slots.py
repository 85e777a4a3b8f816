"""A search in which names take the place of the decoder's wrong nouns.

A slot is a pair of tokens after the decoder's own, for a name's singular and its plural. The first
slot holds the photo's subject, and the others the names that the user's steering mentions. Where
the decoder would say `<UNK>`, or a noun that the photo does not bear out, a slot gets that
probability. The decoder then reads the nearest noun that it knows, and goes on. Compare Lu et al.,
"Neural Baby Talk", 2018.
"""

import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END
from ..layers.ops import IMPOSSIBLE
from ..search.beams import Beams, beam_search
from ..search.loop import Stepper
from ..search.rules import Rules
from ..search.sampling import Sampling
from .forms import Forms
from .subject import Subject

LAST_RESORT = -30.0  # what a refused word costs. It is finite, so that steering can overrule it
EARLY_END = math.log(0.3)  # what it costs to end without a name that is sure


class SoFar(NamedTuple):
    """What K captions of N photos have said, (N, K) each."""

    has_a_noun: tf.Tensor
    has_a_thing: tf.Tensor  # since the last "of". From then on a name would be an afterthought
    is_named: tf.Tensor  # whether it has named the subject
    awaits_a_singular: tf.Tensor
    said: tf.Tensor  # (N, K, V): the things and the longer words, which it does not say twice
    echo: tf.Tensor  # the word that would stutter now: "red red", or "red and red"


class Slots:
    def __init__(self, forms: Forms, subject: Subject, rules: Rules) -> None:
        self._forms, self._subject, self._size = forms, subject, len(forms.nouns.ids)
        asked_for = {token for phrase in (rules.prefix, *rules.required) for token in phrase}
        self._mentioned = sorted({(x - self._size) // 2 for x in asked_for if x >= self._size})
        self._refused = subject.refused & ~np.isin(np.arange(self._size), list(asked_for))

        others = tf.zeros_like(subject.name[:, None]) + np.array(self._mentioned, np.int32)
        names = tf.repeat(tf.concat([subject.name[:, None], others], axis=1), 2, axis=1)
        self._is_plural = np.arange(names.shape[1], dtype=np.int32) % 2
        self._is_subject = np.arange(names.shape[1]) < 2
        self._in_slots = 2 * names + self._is_plural  # (N, 2 · slots): the forms
        heads = tf.gather(forms.nouns.last_words, self._in_slots[:, :2])[..., None]
        is_head = tf.reduce_any(heads == np.arange(self._size), axis=1) & forms.nouns.is_once
        self._names_it = tf.concat([subject.synonyms | is_head, names == names[:, :1]], axis=1)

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
        tokens = self._forms.with_articles(self._filled(beams.tokens), rules)
        # "A" and "an" can have made two captions of what is now one.
        is_same = tf.reduce_all(tokens[:, :, None] == tokens[:, None], axis=-1)
        is_spare = tf.reduce_any(is_same & np.tri(beam_size, k=-1, dtype=bool), axis=-1)
        return beams._replace(tokens=tokens, scores=tf.where(is_spare, -np.inf, beams.scores))

    def _filled(self, tokens: tf.Tensor) -> tf.Tensor:
        forms = tf.gather(self._in_slots, tf.maximum(tokens - self._size, 0), batch_dims=1)
        return tf.where(tokens < self._size, tokens, self._size + forms)

    def _around(self, decoder: Stepper, dictated: int) -> Stepper:
        nouns, subject = self._forms.nouns, self._subject

        def step(t: tf.Tensor, tokens: tf.Tensor, state: tuple) -> tuple:
            words = self._forms.as_read(self._filled(tokens))
            log_probs, inner, maps = decoder.step(t, words, state[0])
            so_far = self._after(state[1], tokens, words)

            refused = tf.gather(self._refused, tf.cast(so_far.has_a_noun, tf.int32), batch_dims=1)
            fits = self._forms.may_follow(words, so_far.awaits_a_singular, self._in_slots)
            slots = self._log_probs_of_slots(tf.exp(log_probs), refused, fits)
            is_wanted = tf.where(
                so_far.has_a_thing, subject.is_sure[:, None], subject.is_likely[:, None]
            )
            is_shut = (so_far.is_named | ~is_wanted)[..., None] & self._is_subject

            refused |= so_far.said | (so_far.echo[..., None] == np.arange(self._size))
            refused |= (tokens >= self._size)[..., None] & nouns.is_thing
            is_unfinished = self._forms.is_article(words) | (
                so_far.awaits_a_singular & tf.gather(nouns.is_colour, words)
            )
            refused |= is_unfinished[..., None] & self._forms.follows_a_noun
            # A colour before a word for a person would be a guess at their race.
            refused |= tf.gather(nouns.is_colour, words)[..., None] & nouns.is_person
            owes_a_name = (subject.is_sure[:, None] & ~so_far.is_named)[..., None]
            is_early = owes_a_name & (np.arange(self._size) == END)
            costs = tf.where(
                refused, LAST_RESORT, tf.where(is_early, EARLY_END, subject.costs[:, None])
            )
            log_probs += tf.where(t < dictated, 0.0, costs)
            log_probs = tf.concat([log_probs, tf.where(is_shut, IMPOSSIBLE, slots)], axis=-1)
            return log_probs, (inner, so_far), maps

        no, none = tf.fill([decoder.photos], False), tf.fill([decoder.photos, self._size], False)
        first = SoFar(no, no, no, no, none, tf.cast(no, tf.int32))
        return decoder._replace(step=step, state=(decoder.state, first))

    def _after(self, so_far: SoFar, tokens: tf.Tensor, words: tf.Tensor) -> SoFar:
        nouns, is_name = self._forms.nouns, tokens >= self._size
        is_same = tf.gather(nouns.meanings, words)[..., None] == nouns.meanings
        has_a_thing = so_far.has_a_thing | tf.gather(nouns.is_thing, words) | is_name
        return SoFar(
            so_far.has_a_noun | tf.gather(nouns.is_noun, words) | is_name,
            has_a_thing & (words != nouns.ids.get("of", -1)),
            so_far.is_named | tf.gather(self._names_it, tokens, batch_dims=1),
            self._forms.awaits_a_singular(so_far.awaits_a_singular, words) & ~is_name,
            so_far.said | is_same & nouns.is_once,
            tf.where(words == nouns.ids.get("and", -1), so_far.echo, words),
        )

    def _log_probs_of_slots(
        self, chances: tf.Tensor, refused: tf.Tensor, fits: tf.Tensor
    ) -> tf.Tensor:
        """(N, K, 2 · slots). They get what the refused nouns had, and their share of `<UNK>`'s.

        The decoder never says `<UNK>`, so its probability is what the others leave. It is taken to
        be a singular or a plural noun as often as the known words are.
        """
        nouns = self._forms.nouns
        numbers = np.array([nouns.is_singular, nouns.is_plural], np.float32).T
        known = tf.reduce_sum(chances, axis=-1, keepdims=True)
        of_unknown = tf.nn.relu(1 - known) / known * nouns.is_thing
        shares = (chances * (tf.cast(refused, tf.float32) + of_unknown)) @ numbers
        given = tf.where(fits, tf.gather(shares, self._is_plural, axis=-1), 0.0)
        return tf.math.log(tf.clip_by_value(given, math.exp(LAST_RESORT), 1.0))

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
