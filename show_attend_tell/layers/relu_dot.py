"""relu(p + q)·w, the attention network's scores, without storing a value for each pair."""

from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from .ops import xla_allowed


class Keys(NamedTuple):
    """p as `keys` returns it. Only `relu_dot` may use it, because its gradient lacks a factor w."""

    p: tf.Tensor


def keys(p: tf.Tensor, w: tf.Tensor) -> Keys:
    """Prepare `p` for many calls of `relu_dot` with this `w`.

    The gradient's passes over all of `p` are then made once, and not for each call.
    """

    @tf.custom_gradient
    def watched(p: tf.Tensor, w: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def gradient(by_location: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            return by_location * w, _sum_of_products(by_location, p)

        return tf.identity(p), gradient

    return Keys(watched(p, tf.reshape(tf.cast(w, p.dtype), [-1])) if xla_allowed() else p)


def relu_dot(p: tf.Tensor | Keys, q: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    """relu(p + q)·w for each pair of a location and a query.

    `p` is (N, L, A), `q` is (N, A) or (N, C, A), and `w` is (A, 1). The result is (N, L) or
    (N, C, L). XLA fuses the sum, so the (N, C, L, A) tensor is never written to memory.
    """
    if q.shape.rank == 2:
        return relu_dot(p, q[:, None], w)[:, 0]
    [p] = p if isinstance(p, Keys) else keys(p, w)
    return (_fused if xla_allowed() else _scores)(p, q, tf.reshape(w, [-1]))


def _scores(p: tf.Tensor, q: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.nn.relu(p[:, None] + q[:, :, None]) * w, axis=-1)


def _gradients(
    p: tf.Tensor, q: tf.Tensor, w: tf.Tensor, upstream: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    dtype = p.dtype
    p, q, w, upstream = (tf.cast(x, tf.float32) for x in (p, q, w, upstream))
    # relu's slope, as arithmetic: XLA would write a comparison's result out before summing it.
    slope = tf.sign(tf.nn.relu(p[:, None] + q[:, :, None]))
    passed = slope * upstream[..., None]  # (N, C, L, A)
    by_query = tf.reduce_sum(passed, axis=2)  # (N, C, A)
    if q.shape[1] is None or q.shape[1] > 10:
        by_location = tf.reduce_sum(passed, axis=1)  # (N, L, A)
    else:  # XLA runs a short sum several times faster when it is written out.
        by_location = sum(
            tf.where(p > -q[:, c, None], upstream[:, c, :, None], 0.0) for c in range(q.shape[1])
        )
    # Where relu is on it equals p + q, so w's gradient is a part from q and, in `keys`, one from p.
    by_weight = _sum_of_products(by_query, q)
    return tuple(tf.cast(g, dtype) for g in (by_location, by_query * w, by_weight))


def _sum_of_products(x: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    """(N, rows, A) twice → (A,), summed in float32."""
    return tf.cast(tf.reduce_sum(tf.cast(x, tf.float32) * tf.cast(y, tf.float32), [0, 1]), x.dtype)


_compile = tf.function(jit_compile=True, autograph=False)
_compiled_scores = _compile(_scores)
_compiled_gradients = _compile(_gradients)


@tf.custom_gradient
def _fused(p: tf.Tensor, q: tf.Tensor, w: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        return _compiled_gradients(p, q, w, upstream)

    return _compiled_scores(p, q, w), gradient
