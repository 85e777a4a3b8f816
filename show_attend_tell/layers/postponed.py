"""Gradients that wait until after the loop. Only speed depends on this file.

Every step multiplies by the same large tensors: the LSTM's kernel, and the grid. For y = x @ w, the
gradient of w is Σₜ xₜᵀ·dyₜ. TensorFlow would form each term, as large as w, and add it to a running
sum. Here each step only notes its x and its dy, and one product after the loop gives the whole sum.
Any other use of w gets its gradient in the usual way, so a layer may do with w what it likes.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

BLOCK = 64


class Notes:
    """Made before a loop, for the tensor `owner`. Step t notes two tensors of `counts[t]` rows.

    They leave the loop as the gradients of two blanks, whose rows have the given `shapes`.
    `gradient` turns all the notes into the gradients of `sources`. `facts` are for the step's op.
    """

    def __init__(
        self,
        owner: Any,
        sources: list,
        counts: tf.Tensor,
        shapes: list,
        gradient: Callable,
        facts: Any,
    ) -> None:
        dtype, rows = sources[0].dtype, tf.reduce_sum(counts)
        blanks = tf.custom_gradient(
            lambda *_: ([tf.zeros([rows, *x], dtype) for x in shapes], gradient)
        )
        empty = tf.TensorArray(dtype, tf.size(counts), infer_shape=False)
        self._blanks = [empty.split(blank, counts) for blank in blanks(*sources)]
        self._owner, self._facts = owner, facts

    def open(self, t: tf.Tensor) -> None:
        """Call this in the loop, before step t."""
        self._owner.note = self._facts, [blank.read(t) for blank in self._blanks]


def take_note(owner: Any, x: tf.Tensor) -> tuple[Any, list]:
    """The facts and this step's blanks, for the first op that asks. Others get no blanks."""
    facts, blanks = getattr(owner, "note", (None, []))
    if not blanks or blanks[0].graph is not getattr(x, "graph", None):
        return None, []
    del owner.note
    return facts, blanks


def product(x: tf.Tensor, w: Any) -> tf.Tensor:
    """x @ w."""
    times, blanks = take_note(w, x)
    if not blanks:
        return tf.matmul(x, w)
    noted = tf.custom_gradient(lambda x, *_: (times[0](x), lambda dy: (times[1](dy), x, dy)))
    return noted(x, *blanks)


def kernel_notes(kernel: Any, dtype: str, counts: tf.Tensor) -> Notes:
    """For (N, I) @ (I, O), where N is `counts[t]`."""
    w = tf.cast(tf.convert_to_tensor(kernel), dtype)
    times = _in_blocks(w, transposed=False), _in_blocks(w, transposed=True)
    shapes = [[size] for size in w.shape]
    return Notes(
        kernel, [w], counts, shapes, lambda x, dy: tf.matmul(x, dy, transpose_a=True), times
    )


def grid_notes(a: tf.Tensor, per_photo: Any, steps: tf.Tensor) -> Notes:
    """For (photos, C, L) @ (photos, L, D)."""
    times = lambda x: x @ a, lambda dy: tf.matmul(dy, a, transpose_b=True)
    return notes_by_photo(
        a, [a], per_photo, steps, lambda x, dy: tf.matmul(x, dy, transpose_a=True), times
    )


def notes_by_photo(
    grid: tf.Tensor, sources: list, per_photo: Any, steps: tf.Tensor, gradient: Callable, facts: Any
) -> Notes:
    """For a grid (photos, L, D). `gradient` gets (photos, T·C, L) and (photos, T·C, D)."""
    photos, *widths = keras.ops.shape(grid)

    def joined(x: tf.Tensor, width: Any) -> tf.Tensor:
        x = tf.transpose(tf.reshape(x, [steps, photos, per_photo, width]), [1, 0, 2, 3])
        return tf.reshape(x, [photos, steps * per_photo, width])

    shapes, counts = [[per_photo, width] for width in widths], tf.fill([steps], photos)
    return Notes(grid, sources, counts, shapes, lambda *x: gradient(*map(joined, x, widths)), facts)


def _in_blocks(w: tf.Tensor, transposed: bool) -> Callable:
    """x → x @ w, or x @ wᵀ. With few rows, a CPU is faster if w lies in blocks of columns."""
    rows, columns = w.shape
    if (width := rows if transposed else columns) % BLOCK:
        return lambda x: tf.matmul(x, w, transpose_b=transposed)
    if transposed:
        blocks = tf.transpose(tf.reshape(w, [-1, BLOCK, columns]), [0, 2, 1])
    else:
        blocks = tf.transpose(tf.reshape(w, [rows, -1, BLOCK]), [1, 0, 2])
    return lambda x: tf.reshape(tf.transpose(tf.expand_dims(x, 0) @ blocks, [1, 0, 2]), [-1, width])
