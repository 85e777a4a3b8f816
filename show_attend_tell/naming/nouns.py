"""Which of a decoder's words are things, and whether a photo bears them out."""

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import NULL
from .tagger import SHARPNESS, Matches, Tagger
from .vocabulary import NamedVocabulary

# The lexicon has only "person" for these, since it makes no guess at who someone is.
PERSON = """
man woman boy girl lady guy kid child baby person someone player batter pitcher catcher driver
worker crowd skier surfer skateboarder snowboarder rider cyclist
"""
PEOPLE = (
    "men women boys girls ladies guys kids children babies people players workers skiers surfers"
)
PERSONS = f"{PERSON} {PEOPLE}"
COLOURS = "white black red blue green yellow brown gray grey pink purple orange tan silver gold"
# Kinds of picture, which only the decoder judges. What one shows comes after it.
MEDIA = "drawing painting cartoon screenshot diagram chart map logo poster portrait"
FILLERS = "photo photograph picture image"
SOMEBODY = 12.0  # a person's presence is this plus the log of the chance of "person"


class Nouns:
    """Tables by the decoder's word, (V,)."""

    def __init__(self, vocabulary: NamedVocabulary, tagger: Tagger) -> None:
        self.vocabulary, self.tagger, lexicon = vocabulary, tagger, tagger.lexicon
        words = vocabulary.plain.words
        self.ids = {word: i for i, word in enumerate(words)}
        self.person = lexicon.ids["person"]
        self.is_person, self.is_colour, is_medium, self.is_filler = (
            np.isin(words, x.split()) for x in (PERSONS, COLOURS, MEDIA, FILLERS)
        )

        self.forms = forms = np.array([vocabulary.forms.get(word, -1) for word in words], np.int32)
        self.is_thing = (forms >= 0) & ~(self.is_person | self.is_colour | is_medium)
        self.is_noun = self.is_thing | self.is_person
        self.is_once = (self.is_thing | (np.char.str_len(words) > 3)) & ~self.is_colour
        self.names = np.where(self.is_thing, forms // 2, self.person)
        self.meanings = np.where(self.is_thing, self.names, -1 - np.arange(len(words)))
        self.rows = np.array(list(lexicon.rows.values()), np.int32)[self.names]
        # "Water" is neither, so no name takes its place in "a body of water".
        is_counted = [lexicon.entries[row].article != "some" for row in self.rows]
        self.is_plural = np.where(self.is_thing, forms % 2 == 1, np.isin(words, PEOPLE.split()))
        self.is_singular = ~self.is_plural & is_counted
        texts = tagger.texts(self.rows[self.is_thing])
        self._mean = tf.reduce_mean(texts, 0)
        self._texts = tf.Variable(texts - self._mean, trainable=False, name="nouns")

        # By form, (2 · names,). `<NULL>` stands for a word that the decoder lacks.
        parts = [x.split(" ") for x in vocabulary.spellings]
        self.first_words = np.array([self.ids.get(x[0], NULL) for x in parts], np.int32)
        self.last_words = np.array([self.ids.get(x[-1], NULL) for x in parts], np.int32)
        self.lengths = np.array(list(map(len, parts)))

    def presence(self, matches: Matches, besides: tf.Tensor | None = None) -> tf.Tensor:
        """(N, V): by how many logits a thing fits the photo better than the mean thing does.

        Unlike its chance, this is high for surroundings too. What the entries `besides` (N,)
        explain is left out, or a tiger would be evidence of a zebra.
        """
        photos = matches.photos - self.tagger.lexicon.mean_photo
        if besides is not None:
            along = tf.nn.l2_normalize(self.tagger.texts(besides) - self._mean, axis=1)
            photos -= along * tf.reduce_sum(photos * along, axis=1, keepdims=True)
        logits = SHARPNESS * tf.matmul(photos, self._texts, transpose_b=True)
        by_word = tf.gather(logits, np.maximum(self.is_thing.cumsum(dtype=np.int32) - 1, 0), axis=1)
        somebody = SOMEBODY + tf.math.log(matches.chances[:, self.person, None] + 1e-30)
        return tf.where(self.is_thing, by_word, somebody)


def following(x: tf.Tensor) -> tf.Tensor:
    """At each place of (..., T), what is at the next."""
    return tf.concat([x[..., 1:], tf.zeros_like(x[..., :1])], axis=-1)
