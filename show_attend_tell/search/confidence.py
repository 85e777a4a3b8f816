"""How far a caption can be trusted, from 0 to 1."""

import tensorflow as tf

from ..datasets.text.tokens import NULL


def confidence(tokens: tf.Tensor, log_probs: tf.Tensor) -> tf.Tensor:
    """The geometric mean of its tokens' probabilities. Both arguments are (..., T)."""
    count = tf.reduce_sum(tf.cast(tokens != NULL, tf.float32), axis=-1)
    mean = tf.math.divide_no_nan(tf.reduce_sum(log_probs, axis=-1), count)
    return tf.where(count > 0, tf.exp(mean), 0.0)
