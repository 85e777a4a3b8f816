"""Which name a photo's caption should have, and which of the decoder's nouns give way to it.

A word's gap is the log of its support over the subject's probability. It is 0 for "dog" in a photo
of a beagle, and about −12 for "zebra" in one of a tiger. All numbers were chosen on val photos.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from .nouns import Nouns
from .tagger import Sight

# The probability that a name needs, to take the place of…
FOR_A_WRONG_NOUN = 0.2
FOR_ANY_POOR_NOUN = 0.4  # …where the decoder knows nothing like it, or the name is the user's
FOR_ITS_KIND = 0.7  # "beagle" for "dog"
LEAST_INFORMATION = 3.3  # "fish" has more, and "animal" less

SAME_GAP = -1.5  # above it, a word says what the name does
FAMILIAR_GAP = -4.0  # with a well-known word above it, the decoder is at home in the photo
POOR_GAP = -5.0
WRONG_GAPS = -7.0, -10.0  # for the caption's first noun, and for a later one
NOBODY_GAP = -9.0

# The presence that an object and a setting need, to be said at all, and to stay beside a due name.
TO_SAY, TO_KEEP = (2.5, 1.0), (4.5, 2.5)
OF_ITS_KIND = 1.0  # and the presence that the subject's kind needs


class Subject(NamedTuple):
    row: tf.Tensor  # (N,): its entry in the lexicon
    is_found: tf.Tensor  # (N,)
    is_due: tf.Tensor  # (N,): whether a caption is the worse for lacking the name
    names_it: tf.Tensor  # (N, V): the decoder's words that would do as well
    refused: tf.Tensor  # (N, 3, V): as the first noun, as a later one, and once it has been named
    is_absent: tf.Tensor  # (N, V)


def find_subject(nouns: Nouns, sight: Sight, allowed: np.ndarray) -> Subject:
    """The `allowed` name that is worth most: the species if that is clear, and else its kind."""
    name = tf.argmax(tf.where(allowed, sight.worth, -1.0), axis=1, output_type=tf.int32)
    meanings = tf.where(name[:, None] == nouns.lexicon.lineages[:, 0], sight.by_entry, -1.0)
    row = tf.argmax(meanings, axis=1, output_type=tf.int32)
    chance = tf.gather(sight.by_name, name[:, None], batch_dims=1)  # (N, 1), as all flags below
    is_telling = tf.gather(sight.worth, name[:, None], batch_dims=1) >= LEAST_INFORMATION * chance
    gap = tf.math.log(nouns.support(sight) / chance + 1e-30)  # (N, V)

    # An old man is no "american elder": a name that fits only as a pun has a kind that does not.
    chance *= tf.cast(nouns.presence_of_kind(sight, row)[:, None] >= OF_ITS_KIND, tf.float32)

    def has_a_word_among(words: np.ndarray) -> tf.Tensor:
        return tf.reduce_any(tf.gather(words, tf.gather(nouns.parts, name)), axis=1, keepdims=True)

    is_familiar = tf.reduce_any(nouns.is_well_known & (gap > FAMILIAR_GAP), axis=1, keepdims=True)
    is_familiar &= ~tf.gather(nouns.is_a_person, row[:, None])  # it has no word for an astronaut
    is_new = is_telling & ~is_familiar & (chance >= FOR_ANY_POOR_NOUN)
    # "Mountain zebra" fits any zebra, so a name that holds a well-known word never displaces it.
    is_clear = is_telling & (chance >= FOR_ITS_KIND) & ~has_a_word_among(nouns.is_well_known)
    is_own = row[:, None] >= len(nouns.lexicon.entries) - nouns.lexicon.own
    is_due = is_new | is_clear | (is_own & (chance >= FOR_ANY_POOR_NOUN))
    is_found = chance >= FOR_A_WRONG_NOUN

    is_kin = nouns.kin(row)
    is_same = (gap > SAME_GAP) & nouns.is_thing & ~nouns.is_vague
    nobody = is_new & nouns.is_person & (sight.of_people < chance * np.exp(NOBODY_GAP))
    always = nobody | (is_due & (is_kin | nouns.is_stopgap))
    until_named = always | (is_due & has_a_word_among(nouns.is_colour) & nouns.is_colour)
    first, later = (gap < tf.where(is_new, POOR_GAP, wrong) for wrong in WRONG_GAPS)
    refused = [
        until_named | (first & (nouns.is_object | (is_new & nouns.is_thing))),
        until_named | (later & nouns.is_object),
        always | (is_due & is_same & nouns.is_object),
    ]
    is_unseen = nouns.presence(sight) < np.array(np.where(nouns.is_object, *TO_SAY), np.float32)
    is_unseen |= nouns.is_person & (sight.of_nothing > 0.5)
    is_absent = nouns.presence(sight, row) < np.array(
        np.where(nouns.is_object, *TO_KEEP), np.float32
    )
    return Subject(
        row,
        is_found[:, 0],
        is_due[:, 0],
        names_it=is_kin | (is_same & ~is_new),
        refused=(tf.stack(refused, axis=1) & is_found[..., None]) | is_unseen[:, None],
        is_absent=is_due & is_absent & ~is_kin,
    )
