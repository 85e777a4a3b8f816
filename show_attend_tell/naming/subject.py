"""Which name a photo's caption should have, and which of the decoder's nouns give way to it."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import NULL
from .nouns import MEDIA, PERSONS, Nouns
from .tagger import Matches

LIKELY = 0.35  # from this chance on, a name takes the place of a noun that is not there
SURE = 0.5  # and from this one, of a look-alike or of its own kind: "a beagle" for "a dog"
PRESENT = 1.0  # the presence that a noun needs, to be said
CLEARLY, DOUBT = 8.0, 0.2  # each logit by which its presence falls short of this costs so much
FILLER = 1.5  # "a black and white photo of" is length that costs little, and is often false
FIRST = 0.01  # the share of the subject's chance that a noun needs, to be the first noun
WELL_KNOWN = 600  # a vocabulary has its commonest words first, and the decoder is good at so many


class Subject(NamedTuple):
    name: tf.Tensor  # (N,)
    is_likely: tf.Tensor
    is_sure: tf.Tensor
    refused: tf.Tensor  # (N, 2, V): the nouns that give way to it, as the first and as a later one
    costs: tf.Tensor  # (N, V): what is added to each word's log-probability
    synonyms: tf.Tensor  # (N, V): the decoder's own words for it, or for a thing of its kind


class Subjects:
    def __init__(self, nouns: Nouns) -> None:
        self._nouns, self._lexicon = nouns, nouns.tagger.lexicon
        self._ends = np.stack([nouns.first_words, nouns.last_words], axis=1)[::2]
        self._is_known = ((self._ends != NULL) & (self._ends < WELL_KNOWN)).all(axis=1)
        self._is_known[[self._lexicon.ids[x.name] for x in self._lexicon.own_entries]] = False
        self._is_name = ~np.isin(list(self._lexicon.ids), ["", *f"{PERSONS} {MEDIA}".split()])

    def find(self, matches: Matches, is_banned: np.ndarray) -> Subject:
        """The name that is worth most: the species if that is clear, and else its kind."""
        nouns, lineages = self._nouns, self._lexicon.lineages
        worth = matches.offered * (nouns.tagger.information * (self._is_name & ~is_banned))
        name = tf.argmax(worth, axis=1, output_type=tf.int32)
        meanings = tf.where(name[:, None] == lineages[:, 0], matches.by_entry, -1.0)
        row = tf.argmax(meanings, axis=1, output_type=tf.int32)
        chance = tf.gather(matches.offered, name, batch_dims=1)
        # "Mountain zebra" fits any zebra, so the decoder is left to say what it knows well.
        is_likely = chance >= LIKELY
        is_sure = (chance >= SURE) & ~tf.gather(self._is_known, name)

        is_kind = tf.reduce_any(tf.gather(lineages, row)[..., None] == nouns.names, axis=1)
        is_look_alike = nouns.is_thing & (nouns.presence(matches, besides=row) < PRESENT)
        is_in_name = tf.reduce_any(
            tf.gather(self._ends, name)[..., None] == np.arange(len(nouns.ids)), axis=1
        )
        support = tf.gather(matches.chances, nouns.names, axis=1)
        is_beside_the_point = nouns.is_thing & (support < FIRST * chance[:, None]) & ~is_in_name
        presence = nouns.presence(matches)
        costs = tf.where(nouns.is_thing, DOUBT * tf.minimum(presence - CLEARLY, 0.0), 0.0)
        costs -= FILLER * nouns.is_filler
        later = (presence < PRESENT) | is_sure[:, None] & (is_kind | is_look_alike)
        first = later | is_beside_the_point & is_likely[:, None]

        is_vaguer = (is_kind | is_in_name) & ~is_sure[:, None]
        synonyms = nouns.is_noun & ((name[:, None] == nouns.names) | is_vaguer)
        refused = tf.stack([first, later], axis=1) & (nouns.is_noun & ~synonyms)[:, None]
        # After "an airplane", the subject "aircraft" would name the thing twice.
        is_a_case = tf.reduce_any(lineages[nouns.rows] == name[:, None, None], axis=-1)
        return Subject(name, is_likely, is_sure, refused, costs, synonyms | is_a_case)
