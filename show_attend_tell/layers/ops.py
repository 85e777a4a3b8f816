"""Fast forms of the few operations that a decoder step spends its time in.

Each gives the values and gradients of the plain expression in its docstring.
"""

import contextlib
import contextvars
from collections.abc import Callable, Iterator

import keras
import tensorflow as tf

_xla_allowed = contextvars.ContextVar("xla_allowed", default=True)


@contextlib.contextmanager
def without_xla() -> Iterator[None]:
    """Trace graphs that hold no XLA, which stock TF Serving cannot run."""
    token = _xla_allowed.set(False)
    try:
        yield
    finally:
        _xla_allowed.reset(token)


def xla_allowed() -> bool:
    return _xla_allowed.get()


def inside_xla() -> bool:
    """Whether the graph being traced is compiled whole, and so needs static shapes."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def shape_of(x: tf.Tensor) -> list[int | tf.Tensor]:
    """The shape of `x`, as Python ints where they are known."""
    return list(keras.ops.shape(x))


def dense(x: tf.Tensor, w: tf.Tensor) -> tf.Tensor:
    """`x @ w` on any leading shape, as one matrix product and not a batch of small ones."""
    flat = tf.matmul(tf.reshape(x, [-1, w.shape[0]]), w)
    return tf.reshape(flat, [*shape_of(x)[:-1], w.shape[1]])


def weighted_sum(alpha: tf.Tensor, features: tf.Tensor) -> tf.Tensor:
    """Σᵢ αᵢaᵢ for `alpha` (N, ..., L) and `features` (N, L, D), without copying the grid."""
    photos, *between, locations = shape_of(alpha)
    rows = tf.reshape(alpha, [photos, tf.reduce_prod(tf.cast(between, tf.int32)), locations])
    return tf.reshape(tf.matmul(rows, features), [photos, *between, features.shape[-1]])


class Rows:
    """The rows of a padded tensor that hold real words, so that padding costs nothing.

    Under XLA shapes must be static, so every row is kept there, and padding is zeroed.
    """

    def __init__(self, mask: tf.Tensor) -> None:
        self._leading = shape_of(mask)
        self._mask = tf.reshape(mask, [-1])
        self._index = None if inside_xla() else tf.cast(tf.where(self._mask), tf.int32)

    def pack(self, x: tf.Tensor) -> tf.Tensor:
        """(*mask.shape, width) → (rows, width)."""
        flat = tf.reshape(x, [-1, x.shape[-1]])
        if self._index is None:
            return tf.where(self._mask[:, None], flat, tf.zeros_like(flat))
        return _gather_rows(flat, self._index)

    def unpack(self, rows: tf.Tensor) -> tf.Tensor:
        """(rows, width) → (*mask.shape, width), with zeros for padding."""
        width = rows.shape[-1]
        if self._index is None:
            flat = tf.where(self._mask[:, None], rows, tf.zeros_like(rows))
        else:
            flat = tf.scatter_nd(self._index, rows, [tf.size(self._mask), width])
        return tf.reshape(flat, [*self._leading, width])


@tf.custom_gradient
def _gather_rows(x: tf.Tensor, index: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    shape = tf.shape(x)

    # tf.gather's own gradient is sparse, which a loop converts back slowly and with a warning.
    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, None]:
        return tf.scatter_nd(index, upstream, shape), None

    return tf.gather(x, index[:, 0]), gradient


def once_each(function: Callable[[tf.Tensor], tf.Tensor], words: tf.Tensor) -> tf.Tensor:
    """`function(words)`, computed once for each distinct word. Most words in a batch repeat."""
    if inside_xla():
        return function(words)
    distinct, index = tf.unique(words)
    return _gather_rows(function(distinct), index[:, None])


def times_constant(matrix: tf.Tensor) -> Callable[[tf.Tensor], tf.Tensor]:
    """`lambda x: x @ stop_gradient(matrix)`, for a loop that calls it with a few rows at a time.

    Such a product is faster with its right side transposed, so both layouts are kept.
    """
    matrix = tf.stop_gradient(matrix)
    transposed = tf.transpose(matrix)

    @tf.custom_gradient
    def product(x: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        result = tf.matmul(x, transposed, transpose_b=True)
        return result, lambda upstream: tf.matmul(upstream, matrix, transpose_b=True)

    return product


class DeferredProduct:
    """The gradient of a matrix that a loop uses at every step, as one product after the loop.

    The loop computes `bias[t] + inputs[t] @ stop_gradient(matrix)`. The gradient that reaches
    `bias` is also the product's, so the matrix's is that times `inputs`, by the einsum `equation`.
    Hand `self.bias` to the loop, and set `self.inputs` after it.
    """

    inputs: tf.Tensor

    def __init__(self, equation: str, bias: tf.Tensor, matrix: tf.Tensor) -> None:
        @tf.custom_gradient
        def watched(bias: tf.Tensor, _matrix: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
                return upstream, tf.einsum(equation, self.inputs, upstream)

            return tf.identity(bias), gradient

        self.bias = watched(bias, matrix)
