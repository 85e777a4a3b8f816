"""relu(p + q)·w, for every pair of a location's p and a caption's q.

To score in another way, call something else from `AttentionLayer.scores`. The fused op here knows
the gradient of relu alone.
"""

from collections.abc import Callable

import tensorflow as tf

from ..support.xla import compiled
from .ops import dense
from .postponed import Notes, notes_by_photo, take_note

SLICES = 16


def relu_dot(p: tf.Tensor, q: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    """p (N, L, A), q (N, A) and w (A, 1) → (N, L). If q is (N, C, A), the result is (N, C, L)."""
    if hasattr(p, "fusable"):
        return _fused(p, q, w)
    p = p if q.shape.rank == 2 else p[:, None]
    return dense(tf.nn.relu(p + q[..., None, :]), w)[..., 0]


def fusable(p: tf.Tensor) -> tf.Tensor:
    """A p that XLA may work on. It compiles for each shape, which only training can repay."""
    p = tf.identity(p)
    p.fusable = True
    return p


def _fused(p: tf.Tensor, q: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    """It stores nothing of the size (N, C, L, A), neither on the way forward nor back."""
    (constant, blanks), vector = take_note(p, q), tf.squeeze(w, 1)
    if not blanks or w is not p.noted_with:
        return tf.reduce_sum(_run(_scores, p, q, vector), axis=3)

    @tf.custom_gradient
    def forward(q: tf.Tensor, w: tf.Tensor, *_: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        def gradient(dy: tf.Tensor) -> tuple[tf.Tensor, ...]:
            passed = tf.reduce_sum(_run(_passed_to_q, constant, q, dy), axis=2)
            # Where relu is on it equals p + q, so w's gradient has a part from each.
            return passed * w, tf.reduce_sum(passed * q, [0, 1]), dy, q

        return tf.reduce_sum(_run(_scores, constant, q, w), axis=3), gradient

    return forward(q, vector, *blanks)


def score_notes(p: tf.Tensor, w: tf.Tensor, per_photo: int, steps: tf.Tensor) -> Notes:
    """The gradient of a `fusable` p, and its part of w's, after the loop. See `postponed.py`."""
    vector, p.noted_with = tf.cast(tf.convert_to_tensor(w), p.dtype)[:, 0], w

    def gradient(*notes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def add(start: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            dy, q = (tf.gather(x, start + tf.range(SLICES), axis=1) for x in padded)
            return start + SLICES, _run(_passed_to_p, p, q, dy, total)

        padded = [tf.pad(x, [[0, 0], [0, SLICES], [0, 0]]) for x in notes]
        _, passed = tf.while_loop(lambda i, _: i < steps * per_photo, add, (0, tf.zeros_like(p)))
        return passed * vector, tf.reduce_sum(passed * p, [0, 1])

    return notes_by_photo([p, vector], per_photo, steps, gradient)


def _scores(p: tf.Tensor, q: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    return _add_slices(
        lambda a: tf.nn.relu(p[:, None, :, a] + q[:, :, None, a]) * w[a], w.shape[0], 32
    )


def _passed(p: tf.Tensor, q: tf.Tensor, dy: tf.Tensor) -> tf.Tensor:
    return tf.where(p[:, None] > -q[:, :, None], dy[..., None], 0)  # (N, C, L, A)


def _passed_to_q(p: tf.Tensor, q: tf.Tensor, dy: tf.Tensor) -> tf.Tensor:
    return _add_slices(lambda i: _passed(p[:, i], q, dy[..., i]), p.shape[1])


def _passed_to_p(p: tf.Tensor, q: tf.Tensor, dy: tf.Tensor, total: tf.Tensor) -> tf.Tensor:
    return total + _add_slices(lambda c: _passed(p, q[:, c], dy[:, c]), SLICES)[:, 0]


def _add_slices(term: Callable[[slice], tf.Tensor], size: int, least: int = 1) -> tf.Tensor:
    """`term` of equal slices of an axis, added up. What is left of that axis is still to be summed.

    On a CPU, XLA runs a sum that is written out several times faster than a reduction.
    """
    counts = range(1, min(SLICES, max(size // least, 1)) + 1)
    width = size // max(count for count in counts if size % count == 0)
    return sum(term(slice(start, start + width)) for start in range(0, size, width))


def _run(function: Callable, *tensors: tf.Tensor) -> tf.Tensor:
    result = compiled(function).get_concrete_function(*tensors)(*tensors)
    # The graph optimiser cannot see the result's shape, and would log that it cannot.
    return tf.ensure_shape(result, result.shape)
