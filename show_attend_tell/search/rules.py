"""What a caption must and must not hold, as tensors that a search can use."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END, NULL
from ..layers.ops import IMPOSSIBLE
from ..support.errors import InputError

Phrase = tuple[int, ...]  # a word's id, or those of words in a row
MAX_STAGES = 64


class Rules(NamedTuple):
    prefix: Phrase = ()
    banned: tuple[Phrase, ...] = ()
    required: tuple[Phrase, ...] = ()
    min_length: int = 0
    no_repeat_ngram: int = 0


def forbidden(rules: Rules, t: tf.Tensor, history: tf.Tensor, vocab_size: int) -> tf.Tensor | None:
    """True for each word that may not come at step `t`, after `history` (N, K, T); if any."""
    words, found = tf.range(vocab_size), []

    def latest(count: int) -> tf.Tensor:
        """The last words, (N, K, count), with -1 before the caption's start."""
        places = t - count + tf.range(count)
        return tf.where(places >= 0, tf.gather(history, tf.maximum(places, 0), axis=-1), -1)

    if rules.prefix:
        dictated = tf.gather(rules.prefix, tf.minimum(t, len(rules.prefix) - 1))
        found.append((t < len(rules.prefix)) & (words != dictated))
    if rules.min_length:
        found.append((t < rules.min_length) & (words == END))
    for size, phrases in itertools.groupby(sorted(rules.banned, key=len), len):
        table = np.array(list(phrases), np.int32)  # (phrases, size)
        if size == 1:
            found.append(tf.constant(np.isin(np.arange(vocab_size), table)))
        else:
            begun = tf.reduce_all(latest(size - 1)[..., None, :] == table[:, :-1], axis=-1)
            found.append(_among(tf.where(begun, table[:, -1], NULL), vocab_size))
    if 0 < (size := rules.no_repeat_ngram) <= history.shape[-1]:
        # Wherever the last n − 1 words stood before, the word that came next is forbidden.
        followers = history[..., size - 1 :]
        starts = tf.range(followers.shape[-1])[:, None]
        earlier = tf.gather(history, starts + tf.range(size - 1), axis=-1)
        same = tf.reduce_all(earlier == latest(size - 1)[..., None, :], axis=-1)
        found.append(_among(tf.where(same, followers, NULL), vocab_size))
    return functools.reduce(tf.logical_or, found) if found else None


def without(log_probs: tf.Tensor, excluded: tf.Tensor | None) -> tf.Tensor:
    return log_probs if excluded is None else tf.where(excluded, IMPOSSIBLE, log_probs)


def _among(ids: tf.Tensor, vocab_size: int) -> tf.Tensor:
    """(N, K, count) → (N, K, V), True at those ids. <NULL> stands for none, and is never said."""
    rows = tf.shape(ids)[0] * tf.shape(ids)[1]
    flat = tf.reshape(ids, [rows, -1]) + vocab_size * tf.range(rows)[:, None]
    counts = tf.math.unsorted_segment_sum(tf.ones_like(flat), flat, rows * vocab_size)
    return tf.reshape(counts, [tf.shape(ids)[0], ids.shape[1], vocab_size]) > 0


class Stages:
    """How far a caption has come with the required phrases (Anderson et al. 2017).

    A stage has, for each phrase, how many of its words have just been said; a whole phrase stays
    said. The first stage is the start, and in the last all are said. Each has a beam of its own.
    """

    def __init__(self, required: tuple[Phrase, ...]) -> None:
        if math.prod(len(phrase) + 1 for phrase in required) > MAX_STAGES:
            raise InputError("too many words are required: six single words are the most")
        stages = list(itertools.product(*(range(len(phrase) + 1) for phrase in required)))
        self.count = len(stages)
        self.words = sorted({word for phrase in required for word in phrase})

        def following(stage: tuple[int, ...], word: int) -> int:
            pairs = zip(required, stage, strict=True)
            return stages.index(tuple(_matched(phrase, said, word) for phrase, said in pairs))

        # A row for each stage. The first column is for any other word.
        self.after = np.array([[following(s, w) for w in (-1, *self.words)] for s in stages])


def _matched(phrase: Phrase, said: int, word: int) -> int:
    if said == len(phrase):
        return said
    text = (*phrase[:said], word)
    return max(n for n in range(len(text) + 1) if text[len(text) - n :] == phrase[:n])
