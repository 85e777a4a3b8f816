"""How well a photo and a sentence agree, from 0 to 1, with no text tower to read the sentence.

It is a logistic regression on a few signs, which `python -m tools.doubt` fits.
"""

import json

import tensorflow as tf

from ..datasets.text.tokens import NULL
from .lexicon import FOLDER
from .nouns import Nouns
from .tagger import Matches

WEIGHTS = FOLDER / "doubt.json"
CLEARLY_PRESENT = 10.0


def signs(
    nouns: Nouns, matches: Matches, tokens: tf.Tensor, log_probs: tf.Tensor
) -> dict[str, tf.Tensor]:
    """(N, K) each, from captions (N, K, T)."""
    size = len(nouns.ids)
    is_name, words = tokens >= size, tf.where(tokens < size, tokens, NULL)
    is_noun = tf.gather(nouns.is_noun, words)
    names = tf.where(is_name, (tokens - size) // 2, tf.gather(nouns.names, words))
    chances = tf.where(is_name | is_noun, tf.gather(matches.chances, names, batch_dims=1), 0.0)
    presence = tf.gather(nouns.presence(matches), words, batch_dims=1)
    return {
        "bias": tf.ones_like(log_probs[..., 0]),
        "best_chance": tf.reduce_max(chances, axis=-1),
        "least_presence": tf.reduce_min(
            tf.where(is_noun, tf.minimum(presence, CLEARLY_PRESENT), CLEARLY_PRESENT), axis=-1
        ),
        "log_probability": tf.reduce_sum(log_probs, axis=-1),
        "has_a_name": tf.cast(tf.reduce_any(is_name, axis=-1), tf.float32),
    }


def agreement(nouns: Nouns, matches: Matches, tokens: tf.Tensor, log_probs: tf.Tensor) -> tf.Tensor:
    """(N, K). For a blank frame or noise it is near 0."""
    lexicon, found = nouns.tagger.lexicon, signs(nouns, matches, tokens, log_probs)
    weights = json.loads(WEIGHTS.read_bytes())
    logit = tf.add_n([weight * found[name] for name, weight in weights.items()])
    return tf.sigmoid(logit) * (1 - matches.chances[:, lexicon.ids[""], None])
