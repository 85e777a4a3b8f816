"""Following a given sentence that has names in it."""

import keras
import numpy as np
import tensorflow as tf

from ..model import teacher_forcing
from .forms import Forms
from .nouns import following
from .subject import LIKELY, WELL_KNOWN
from .tagger import Matches


def as_names(tokens: tf.Tensor, forms: Forms, matches: Matches) -> tf.Tensor:
    """(N, T). A word that the decoder knows poorly counts as a name, if the photo may be of it."""
    nouns, size = forms.nouns, len(forms.nouns.ids)
    words = tf.minimum(tokens, size - 1)
    chances = tf.gather(matches.chances, tf.gather(nouns.names, words), batch_dims=1)
    is_rare = tf.gather(nouns.is_thing, words) & (tokens >= WELL_KNOWN) & (tokens < size)
    return tf.where(is_rare & (chances >= LIKELY), size + tf.gather(nouns.forms, words), tokens)


def explained_with_names(
    model: keras.Model, grids: tf.Tensor, tokens: tf.Tensor, forms: Forms, matches: Matches
) -> list[tf.Tensor]:
    """`teacher_forcing.explained`, where the decoder reads a known noun in each name's place.

    A name's probability is the decoder's of any noun there, times the photo's of that name.
    """
    nouns, size = forms.nouns, len(forms.nouns.ids)
    read, is_name, words = forms.as_read(tokens), tokens >= size, tf.range(size)
    log_probs, *maps = teacher_forcing.explained(model, grids, read)
    chances = tf.nn.softmax(tf.cast(model(grids, read), tf.float32))  # (N, T, V)

    def of_any(is_chosen: tf.Tensor | np.ndarray) -> tf.Tensor:
        return tf.linalg.matvec(chances, tf.cast(is_chosen, tf.float32))

    of_names = tf.gather(matches.chances, tf.maximum(tokens[:, 1:] - size, 0) // 2, batch_dims=1)
    of_names *= of_any(nouns.is_noun | (np.arange(size) == model.unknown_id))
    # The decoder cannot know whether a name will take "a" or "an".
    before_a_name = (forms.is_article(tokens) & following(is_name))[:, 1:]
    summed = tf.where(before_a_name, of_any(forms.is_article(words)), of_names)
    log_summed = tf.math.log(tf.clip_by_value(summed, 1e-30, 1.0))
    return [tf.where(is_name[:, 1:] | before_a_name, log_summed, log_probs), *maps]
