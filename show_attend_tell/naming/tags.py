"""The several things in a photo: its subject and that one's kind, people, and the caption's own."""

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import NULL
from .nouns import Nouns, following
from .tagger import Matches

MOST_TAGS = 5
LEAST_CHANCE = 0.6  # being over a half, it lets no two rivals for one thing through
TOO_GENERAL = 2.5  # a name that tells no more than this, such as "animal", makes no tag
# A noun of the caption is there half the time at this presence.
EVEN_ODDS = 2.0


class Tags:
    def __init__(self, nouns: Nouns) -> None:
        self._nouns, lexicon = nouns, nouns.tagger.lexicon
        self._is_name = np.array([bool(entry.name) for entry in lexicon.names])
        self._familiarity = np.array([entry.familiarity for entry in lexicon.names], np.float32)
        firsts, lasts = nouns.first_words, nouns.last_words
        pairs = np.flatnonzero((nouns.lengths == 2) & (firsts != NULL) & (lasts != NULL))
        self._pairs = firsts[pairs], lasts[pairs], np.int32(pairs // 2)  # such as "teddy bear"

    def find(
        self, matches: Matches, tokens: tf.Tensor, is_banned: np.ndarray
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """For captions (N, T): tokens and their chances, the likeliest first, and then `<NULL>`."""
        nouns, allowed = self._nouns, self._is_name & ~is_banned
        information = nouns.tagger.information
        is_likely = (matches.offered >= LEAST_CHANCE) & (allowed & (information > TOO_GENERAL))
        # The most telling name and the commonest: "beagle" and "dog", but not "hound".
        picks = [tf.where(is_likely, x, -1.0) for x in (information, self._familiarity)]
        names = tf.stack([tf.argmax(x, axis=1, output_type=tf.int32) for x in picks], axis=1)
        chances = tf.gather(tf.where(is_likely, matches.chances, 0.0), names, batch_dims=1)

        said, of_said = self._said(matches, tf.pad(tokens, [[0, 0], [0, MOST_TAGS]]))
        somebody = tf.zeros_like(names[:, :1]) + nouns.person
        names = tf.concat([names, somebody, said], axis=1)
        chances = tf.concat([chances, matches.chances[:, nouns.person, None], of_said], axis=1)

        is_same = names[..., None] == names[:, None]
        chances = tf.reduce_max(tf.where(is_same, chances[:, None], 0.0), axis=-1)
        is_repeated = tf.reduce_any(is_same & np.tri(names.shape[1], k=-1, dtype=bool), axis=-1)
        is_tag = (chances >= LEAST_CHANCE) & tf.gather(allowed, names) & ~is_repeated
        chances, places = tf.math.top_k(tf.where(is_tag, chances, 0.0), MOST_TAGS)
        tags = len(nouns.ids) + 2 * tf.gather(names, places, batch_dims=1)
        return tf.where(chances > 0, tags, NULL), chances

    def _said(self, matches: Matches, tokens: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """At each place, the name of the noun that ends there, and the chance that it is right."""
        nouns = self._nouns
        words = tf.where(tokens < len(nouns.ids), tokens, NULL)
        firsts, seconds, names = self._pairs
        is_pair = (_before(words)[..., None] == firsts) & (words[..., None] == seconds)
        of_pair = tf.reduce_max(tf.where(is_pair, names, -1), axis=-1)
        is_a_word = tf.gather(nouns.is_noun, words)
        is_noun = is_a_word | (of_pair >= 0)
        # In "a baseball player" and "a stone wall", only the second noun is a thing in the photo.
        is_head = is_noun & ~following(is_noun)
        presence = tf.gather(nouns.presence(matches), words, batch_dims=1)
        presence = tf.where(is_a_word, presence, 0.0)
        presence = tf.where(of_pair >= 0, tf.maximum(presence, _before(presence)), presence)
        said = tf.where(of_pair >= 0, of_pair, tf.gather(nouns.names, words))
        return said, tf.where(is_head, tf.sigmoid((presence - EVEN_ODDS) / 2), 0.0)


def _before(x: tf.Tensor) -> tf.Tensor:
    return tf.pad(x[:, :-1], [[0, 0], [1, 0]])
