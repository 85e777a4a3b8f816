"""Ending a caption before the first thing in it that the photo does not show.

The decoder has hardly read a caption without surroundings, so it puts a close-up "on a table".
Refusing the table would only bring its next guess.
"""

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END, NULL
from ..layers.ops import map_tensors
from ..search.beams import Beams
from .nouns import Nouns
from .subject import Subject

GUESSED = -1.0  # the decoder's own log-probability of a word: above it, the word stays


def kept_lengths(beams: Beams, nouns: Nouns, subject: Subject, fewest: int) -> tf.Tensor:
    """(N, K, 1): the words up to the last whole noun before a doubtful or a repeated one.

    It is T for a caption that has no such noun, or that would be left with under `fewest` words.
    """
    size, count = len(nouns.roots), beams.tokens.shape[-1]
    words, places = tf.where(beams.tokens < size, beams.tokens, NULL), tf.range(count)
    is_thing = tf.gather(nouns.is_thing, words)
    is_noun = is_thing | tf.gather(nouns.is_person, words) | (beams.tokens >= size)
    ends_a_noun = is_noun & ~following(is_noun)

    roots = tf.where(is_thing & ends_a_noun, tf.gather(nouns.roots, words), NULL)
    is_repeated = _has_an_earlier(roots[..., None] == roots[..., None, :]) & (roots != NULL)
    is_absent = tf.gather(subject.is_absent, words, batch_dims=1) & (beams.log_probs <= GUESSED)
    is_bad = ends_a_noun & (is_absent | (is_repeated & subject.is_due[:, None, None]))
    first_bad = tf.reduce_min(tf.where(is_bad, places, count), axis=-1, keepdims=True)
    may_end = ends_a_noun & (places < first_bad)
    length = tf.reduce_max(tf.where(may_end, places + 1, 0), axis=-1, keepdims=True)
    return tf.where((first_bad < count) & (length >= max(fewest, 1)), length, count)


def trimmed(beams: Beams, lengths: tf.Tensor, length_penalty: float) -> Beams:
    """Cut to these lengths, and ranked again. Of captions that are now the same, one stays."""
    places = tf.range(beams.tokens.shape[-1])
    tokens = tf.where(places < lengths, beams.tokens, tf.where(places == lengths, END, NULL))
    is_repeated = _has_an_earlier(tf.reduce_all(tokens[:, :, None] == tokens[:, None], axis=-1))
    tokens = tf.where(is_repeated[..., None], NULL, tokens)
    log_probs = tf.where((places < lengths) & (tokens != NULL), beams.log_probs, 0.0)

    count = tf.reduce_sum(tf.cast(tokens != NULL, tf.float32), axis=-1)
    scores = tf.reduce_sum(log_probs, axis=-1) / tf.maximum(count, 1.0) ** length_penalty
    scores = tf.where(count > 0, scores, -np.inf)
    order = tf.math.top_k(scores, scores.shape[-1]).indices
    beams = Beams(tokens, log_probs, scores, beams.trace)
    return map_tensors(lambda x: tf.gather(x, order, batch_dims=1), beams)


def following(x: tf.Tensor) -> tf.Tensor:
    """At each place of (..., T), what is at the next."""
    return tf.concat([x[..., 1:], tf.zeros_like(x[..., :1])], axis=-1)


def _has_an_earlier(equal: tf.Tensor) -> tf.Tensor:
    """(..., n, n) → (..., n)."""
    return tf.reduce_any(equal & np.tri(equal.shape[-1], k=-1, dtype=bool), axis=-1)
