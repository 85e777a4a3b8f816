"""A photo's grid → how well each name of the lexicon matches it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from .lexicon import Lexicon

SHARPNESS = 130.0  # a cosine times this is a logit
FAMILIARITY = 0.5  # the logits that a name gains for being ten times as common
# Some texts fit every photo a little. This share of the mean photo is taken off, to even that out.
CENTRING = 0.5
# A rare name can match the people in a photo and not its things, as "ethiopian banana" does.
SOMEONE, EVERYDAY = 0.05, 2.55  # from this chance of a person on, a name must be this familiar


class Matches(NamedTuple):
    """What SigLIP 2 makes of N photos."""

    photos: tf.Tensor  # (N, width)
    by_entry: tf.Tensor  # (N, entries): a softmax over the whole lexicon
    chances: tf.Tensor  # (N, names): that the photo is of this, or of any thing of this kind
    offered: tf.Tensor  # the same, but 0 for a name that is not to be chosen for the photo


class Tagger:
    def __init__(self, lexicon: Lexicon, photo_vectors: Callable) -> None:
        self.lexicon, self._photo_vectors = lexicon, photo_vectors
        # As a constant it would be copied into each of an export's graphs.
        self._vectors = tf.Variable(lexicon.vectors, trainable=False, name="lexicon")
        familiarity = np.array([entry.familiarity for entry in lexicon.entries], np.float32)
        self._prior = FAMILIARITY * familiarity
        self._entries, places = np.array(np.nonzero(lexicon.lineages >= 0), np.int32)
        self._names = lexicon.lineages[self._entries, places]
        self._is_rare = np.array([entry.familiarity < EVERYDAY for entry in lexicon.names])
        self._is_rare[lexicon.ids[""]] = False
        # A name tells more the fewer things it covers (Deng et al., "Hedging Your Bets", 2012).
        self.information = np.float32(-np.log(np.bincount(self._names) / len(lexicon.entries)))

    def match(self, grids: tf.Tensor) -> Matches:
        photos, texts = self._photo_vectors(grids), tf.cast(self._vectors, tf.float32)
        products = tf.matmul(photos - CENTRING * self.lexicon.mean_photo, texts, transpose_b=True)
        by_entry = tf.nn.softmax(products * (SHARPNESS / self.lexicon.lengths) + self._prior)
        picked = tf.gather(tf.transpose(by_entry), self._entries)
        summed = tf.math.unsorted_segment_sum(picked, self._names, len(self.lexicon.names))
        chances = tf.minimum(tf.transpose(summed), 1.0)
        has_people = chances[:, self.lexicon.ids["person"], None] >= SOMEONE
        return Matches(
            photos, by_entry, chances, tf.where(has_people & self._is_rare, 0.0, chances)
        )

    def texts(self, rows: tf.Tensor | np.ndarray) -> tf.Tensor:
        """Entries (...) → their vectors (..., width), of length 1."""
        # Once a variable itself is gathered from, every read of it makes a copy.
        vectors = tf.gather(self._vectors.value(), rows)
        return tf.nn.l2_normalize(tf.cast(vectors, tf.float32), axis=-1)
