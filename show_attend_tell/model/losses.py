"""A batch's loss with its parts, and label smoothing."""

from collections.abc import Mapping
from typing import NamedTuple

import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..layers.words import Words


class Terms(NamedTuple):
    """A batch's loss and its parts, each a mean over captions."""

    loss: tf.Tensor
    parts: dict[str, tf.Tensor]
    num_captions: tf.Tensor
    words: Words
    weights: tf.Tensor | None = None  # each caption's


def mean_terms(
    by_caption: Mapping[str, tf.Tensor], words: Words, weights: tf.Tensor | None
) -> Terms:
    """As in Keras, `weights` scale the loss, and the mean still divides by the count."""
    real = tf.reduce_any(words.all_targets != NULL, axis=1)
    count = tf.reduce_sum(tf.cast(real, tf.float32))
    if weights is not None:
        by_caption = {**by_caption, "loss": weights * by_caption["loss"]}
    means = {
        name: tf.math.divide_no_nan(tf.reduce_sum(tf.where(real, x, 0.0)), count)
        for name, x in by_caption.items()
    }
    return Terms(means.pop("loss"), means, count, words, weights)


def caption_weights(
    sample_weight: tf.Tensor | None, captions: tf.Tensor, paths: int = 1
) -> tf.Tensor | None:
    """(photos,) or (photos, C) → one for each of `captions`, tiled `paths` times."""
    if sample_weight is None:
        return None
    weights = tf.cast(sample_weight, tf.float32)
    weights = weights[:, None] if weights.shape.rank == 1 else weights
    if weights.shape.rank != 2 or not (
        weights.shape[1] == 1 or weights.shape.is_compatible_with(captions.shape[:2])
    ):
        raise ValueError(
            f"sample_weight is {weights.shape}, and must be one for each photo or caption"
        )
    return tf.reshape(tf.tile(tf.broadcast_to(weights, tf.shape(captions)[:2]), [1, paths]), [-1])


def smoothing(words: Words, share: float) -> tf.Tensor | float:
    """What label smoothing adds: how far the true word's logit is above the mean one."""
    if not share:
        return 0.0
    size = words.logits.shape[-1]
    shift = tf.one_hot(words.targets, size, 1 - 1 / size, -1 / size)
    return share * words.sum_by_caption(tf.reduce_sum(shift * words.logits, -1))
