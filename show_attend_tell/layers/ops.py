"""A few small operations that several layers share."""

import math
from collections.abc import Callable, Iterable
from typing import Any

import keras
import tensorflow as tf

from .postponed import product

IMPOSSIBLE = -1e9  # a log-probability; not -inf, which turns into NaN in sums and products


def shape_of(x: tf.Tensor) -> list[int | tf.Tensor]:
    """The shape of `x`, as Python ints where they are known."""
    return list(keras.ops.shape(x))


def dense(x: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    """`x @ w` on any leading shape, as one matrix product and not a batch of small ones."""
    if x.shape.rank == 2:
        return product(x, w)
    flat = product(tf.reshape(x, [-1, w.shape[0]]), w)
    return tf.reshape(flat, [*shape_of(x)[:-1], w.shape[1]])


def weighted_sum(alpha: tf.Tensor, features: tf.Tensor) -> tf.Tensor:
    """Σᵢ αᵢaᵢ for `alpha` (N, ..., L) and `features` (N, L, D)."""
    if alpha.shape.rank == 3:
        return product(alpha, features)
    photos, *between, locations = shape_of(alpha)
    rows = tf.reshape(alpha, [photos, math.prod(between), locations])
    return tf.reshape(tf.matmul(rows, features), [photos, *between, features.shape[-1]])


def masked_softmax(scores: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """Softmax over the last axis of (N, ..., L), with no weight where `mask` (N, L) is False."""
    if mask is not None:
        mask = mask[:, *[None] * (scores.shape.rank - 2)]
        scores = tf.where(mask, scores, tf.constant(scores.dtype.min / 2, scores.dtype))
    return tf.nn.softmax(scores)


def masked_mean(features: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """(N, L, D) → (N, D), over the real locations."""
    if mask is None:
        return tf.reduce_mean(features, axis=1)
    return weighted_sum(masked_softmax(tf.zeros_like(features[..., 0]), mask), features)


def zero_padding(x: tf.Tensor, mask: tf.Tensor | None) -> tf.Tensor:
    """Zero the rows outside the set, so that not even a NaN in them can leak."""
    return x if mask is None else tf.where(tf.cast(mask, tf.bool)[..., None], x, tf.zeros_like(x))


def sum_over_replicas(x: Any) -> Any:
    context = tf.distribute.get_replica_context()
    return context.all_reduce("sum", x) if context and context.num_replicas_in_sync > 1 else x


def inside_xla() -> bool:
    """Whether XLA will compile the whole graph that is being traced."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def tensors_in(nest: Any) -> list[tf.Tensor]:
    return [x for x in tf.nest.flatten(nest) if tf.is_tensor(x)]


def with_tensors(nest: Any, tensors: Iterable[tf.Tensor]) -> Any:
    """`nest`, with these tensors in place of its own. Anything else in it stays."""
    tensors = iter(tensors)
    return tf.nest.map_structure(lambda x: next(tensors) if tf.is_tensor(x) else x, nest)


def map_tensors(function: Callable, nest: Any) -> Any:
    return with_tensors(nest, map(function, tensors_in(nest)))


def like(old: Any, new: Any) -> Any:
    """`new` with the structure, types and known sizes of `old`, which a graph's loop insists on."""
    pairs = zip(tensors_in(old), tensors_in(new), strict=True)
    return with_tensors(old, (tf.ensure_shape(tf.cast(y, x.dtype), x.shape) for x, y in pairs))


def rows_of(nest: Any, index: tf.Tensor) -> Any:
    """`tf.gather`, whose own gradient is sparse and would be converted back with a warning."""
    return map_tensors(lambda x: tf.squeeze(tf.gather_nd(x, index[None, :, None]), 0), nest)


def first_rows(nest: Any, count: tf.Tensor) -> Any:
    """`x[:count]` of each tensor, without a copy. Nor does the gradient copy, if all rows stay."""

    def one(x: tf.Tensor) -> tf.Tensor:
        rows = tf.slice(x, [0] * x.shape.rank, [count, *shape_of(x)[1:]])
        return tf.ensure_shape(rows, [None, *x.shape[1:]])

    return map_tensors(one, nest)


@tf.custom_gradient
def log_prob(logits: tf.Tensor, targets: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """log softmax(logits)[target] of each row, in half the time of TensorFlow's own op."""
    p, places = tf.nn.softmax(logits), tf.stack([tf.range(tf.size(targets)), targets], axis=1)
    # From the likeliest word's p, which cannot underflow.
    log_total = tf.reduce_max(logits, axis=1) - tf.math.log(tf.reduce_max(p, axis=1))

    def gradient(dy: tf.Tensor) -> tuple[tf.Tensor, None]:
        return tf.tensor_scatter_nd_add(-dy[:, None] * p, places, dy), None

    return tf.gather_nd(logits, places) - log_total, gradient


def last_channels(x: tf.Tensor, count: int | None) -> tf.Tensor:
    """`x[..., -count:]`, whose own gradient is slow."""
    return x if count in (None, x.shape[-1]) else tf.split(x, [-1, count], axis=-1)[1]
