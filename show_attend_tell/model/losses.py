"""A batch's loss with its parts, and the terms that the paper does not have."""

from collections.abc import Mapping
from typing import NamedTuple

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..decoders.grid import Grid
from ..decoders.protocol import Step
from ..decoders.rows import Batch
from ..layers.ops import last_channels, shape_of, sum_over_replicas, weighted_sum
from ..layers.words import Words


class Terms(NamedTuple):
    """A batch's loss and its parts, each a mean over captions."""

    loss: tf.Tensor
    parts: dict[str, tf.Tensor]
    num_captions: tf.Tensor
    words: Words
    weights: tf.Tensor | None  # each caption's

    def share_of_batch(self) -> tf.Tensor:
        """This replica's weight in a mean over the global batch: 1 on a single device."""
        return tf.math.divide_no_nan(self.num_captions, sum_over_replicas(self.num_captions))

    def logs(self) -> dict[str, tf.Tensor]:
        """The global batch's losses, and how many captions it has."""
        share = self.share_of_batch()
        logs = {name: share * x for name, x in ({"loss": self.loss} | self.parts).items()}
        return sum_over_replicas(logs | {"captions": self.num_captions})


def words_of(logits: tf.Tensor, steps: Step, batch: Batch, grid: Grid) -> Words:
    words = Words(logits, *steps[1:], batch.places, batch.targets, batch.draws)
    if words.seen is not None:
        return words
    # Σᵢ αᵢaᵢ. A graph drops this unless a loss reads it.
    alpha = tf.cast(words.in_order(tf.reduce_mean(words.alphas, axis=1)), grid.features.dtype)
    rows, *rest = shape_of(alpha)
    seen = weighted_sum(tf.reshape(alpha, [batch.photos, batch.per_photo, *rest]), grid.features)
    seen = tf.reshape(seen, [rows, *shape_of(seen)[2:]])
    return words._replace(seen=tf.gather_nd(seen, words.places))


def mean_terms(
    by_caption: Mapping[str, tf.Tensor],
    words: Words,
    sample_weight: tf.Tensor | None,
    captions: tf.Tensor,
) -> Terms:
    """As in Keras, `sample_weight` scales the loss, and the mean still divides by the count."""
    real, weights = tf.reduce_any(words.all_targets != NULL, axis=1), None
    count = tf.reduce_sum(tf.cast(real, tf.float32))
    if sample_weight is not None:
        weights = _weight_of_each(tf.cast(sample_weight, tf.float32), captions, tf.size(real))
        by_caption = {**by_caption, "loss": weights * by_caption["loss"]}
    means = {
        name: tf.math.divide_no_nan(tf.reduce_sum(tf.where(real, x, 0.0)), count)
        for name, x in by_caption.items()
    }
    return Terms(means.pop("loss"), means, count, words, weights)


def _weight_of_each(weights: tf.Tensor, captions: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """(photos,) or (photos, C) → (rows,), where each photo's captions may have been repeated."""
    weights = weights[:, None] if weights.shape.rank == 1 else weights
    if weights.shape[1:] != [1] and not weights.shape.is_compatible_with(captions.shape[:2]):
        raise ValueError(
            f"sample_weight is {weights.shape}, and must be one for each photo or caption"
        )
    return tf.reshape(tf.tile(weights, [1, rows // tf.maximum(tf.size(weights), 1)]), [-1])


def smoothing(words: Words, share: float) -> tf.Tensor | float:
    """What label smoothing adds: how far the true word's logit is above the mean one."""
    if not share:
        return 0.0
    true = tf.gather_nd(words.logits, words.targets[:, None], batch_dims=1)
    return share * words.sum_by_caption(true - tf.reduce_mean(words.logits, axis=1))


def grounding(model: keras.Model, words: Words) -> tf.Tensor | float:
    """The cross-entropy of guessing each word from what attention saw for it, weighted."""
    if model.word_guess is None:
        return 0.0
    logits = model.word_guess(last_channels(words.seen, model.attention_channels))
    guessed = words._replace(logits=tf.cast(logits, tf.float32))
    return -model.grounding * words.sum_by_caption(guessed.log_probs())
