"""Where a caption stands in its noun phrase, so that it never stutters or leaves a noun out."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END, NULL, START
from . import english
from .nouns import Nouns

# What noun may come next: none, or one in the singular, in the plural or in either.
NO_NOUN, SINGULAR, PLURAL, EITHER = range(4)
_AS_BEFORE = -1


class Phrase(NamedTuple):
    number: tf.Tensor  # (N, K)
    latest: tf.Tensor  # (N, K, 4): the last four words, in order

    @classmethod
    def first(cls, photos: tf.Tensor) -> "Phrase":
        return cls(tf.fill([photos], NO_NOUN), tf.fill([photos, 4], NULL))


class Grammar:
    def __init__(self, nouns: Nouns) -> None:
        self._is_thing, self._is_colour = nouns.is_thing, nouns.is_colour
        self._roots, self._ids = nouns.roots, np.arange(len(nouns.roots), dtype=np.int32)
        self._is_person = nouns.is_person
        roles = {
            SINGULAR: nouns.among(english.OPEN_SINGULAR),
            PLURAL: nouns.among(english.OPEN_PLURAL | english.PREPOSITIONS) | (self._ids == START),
            EITHER: nouns.among(english.OPEN_EITHER),
            _AS_BEFORE: nouns.among(english.ADJECTIVES),
        }
        self._numbers = np.array(np.select(list(roles.values()), list(roles), NO_NOUN), np.int32)
        self._is_and = nouns.among(frozenset(["and"]))
        self._is_article = roles[SINGULAR] | roles[EITHER]
        self._follows_a_noun = nouns.among(english.AFTER_A_NOUN) | (self._ids == END)

    def after(self, phrase: Phrase, words: tf.Tensor) -> Phrase:
        number = tf.gather(self._numbers, words)
        latest = tf.concat([phrase.latest[..., 1:], words[..., None]], axis=-1)
        return Phrase(tf.where(number == _AS_BEFORE, phrase.number, number), latest)

    def faults(self, phrase: Phrase) -> tf.Tensor:
        """(N, K, V): true for a next word that would stutter, or leave the phrase with no noun."""
        stutters = tf.gather(self._roots, self._not_again(phrase))[..., None] == self._roots
        stutters |= phrase.latest[..., -1:] == self._ids
        lately = tf.reduce_any(phrase.latest[..., None] == self._ids, axis=-2)
        stutters |= lately & self._is_colour & (phrase.number != NO_NOUN)[..., None]
        too_soon = self._awaits_an_adjective(phrase) & self._is_thing
        # A colour before a word for a person would be a guess at their race.
        too_soon |= tf.gather(self._is_colour, phrase.latest[..., -1:]) & self._is_person
        return stutters | too_soon | (_lacks_its_noun(phrase) & self._follows_a_noun)

    def faults_of_names(self, phrase: Phrase, first_words: tf.Tensor) -> tf.Tensor:
        """The same for names, (N, K, S), which begin with these words, (N, S)."""
        first = first_words[:, None]
        stutters = (first == self._not_again(phrase)[..., None]) | (
            first == phrase.latest[..., -1:]
        )
        return (stutters & (first != NULL)) | self._awaits_an_adjective(phrase)

    def _not_again(self, phrase: Phrase) -> tf.Tensor:
        """(N, K): the word that may not come next: "red red", "red and red", "a dog and a dog"."""
        _, third, second, last = tf.unstack(phrase.latest, axis=-1)
        after_article = tf.gather(self._is_and, second) & tf.gather(self._is_article, last)
        return tf.where(tf.gather(self._is_and, last), second, tf.where(after_article, third, last))

    def _awaits_an_adjective(self, phrase: Phrase) -> tf.Tensor:
        """(N, K, 1): as after "a black and"."""
        return tf.gather(self._is_and, phrase.latest[..., -1:]) & _lacks_its_noun(phrase)


def _lacks_its_noun(phrase: Phrase) -> tf.Tensor:
    """(N, K, 1): whether an article has begun the phrase."""
    return ((phrase.number == SINGULAR) | (phrase.number == EITHER))[..., None]
