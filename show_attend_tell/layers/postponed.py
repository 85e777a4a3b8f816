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

ops = tf.raw_ops  # a `TensorArray` would fill its list with zeros, twice over


class Notes:
    """Made before a loop, for the tensor `owner`. Step t notes two tensors of `counts[t]` rows.

    They leave the loop as the gradients of two empty lists, whose rows have the given `shapes`.
    `gradient` turns all the notes into the gradients of `sources`. The step's op reads the first
    source as a constant, or the loop would carry a large gradient of zeros for it.
    """

    def __init__(
        self, owner: Any, sources: list, counts: tf.Tensor, shapes: list, gradient: Callable
    ) -> None:
        def joined(notes: tf.Tensor, shape: list) -> tf.Tensor:
            return ops.TensorListConcatV2(
                input_handle=notes, leading_dims=tf.cast(counts, tf.int64), **self._rows(-1, shape)
            ).tensor

        @tf.custom_gradient
        def lists(*_: tf.Tensor) -> tuple[list, Callable]:
            steps = tf.size(counts)
            empty = [ops.TensorListReserve(num_elements=steps, **self._rows(-1, x)) for x in shapes]
            return empty, lambda *notes: gradient(*map(joined, notes, shapes))

        self._owner, self._constant = owner, tf.stop_gradient(sources[0])
        self._lists = list(zip(lists(*sources), shapes, strict=True))

    def open(self, t: tf.Tensor) -> None:
        """Call this in the loop, before step t. Its blanks have no rows, but no graph knows so."""
        blanks = [
            ops.TensorListGetItem(input_handle=x, index=t, **self._rows(0 * t, shape))
            for x, shape in self._lists
        ]
        self._owner.note = self._constant, blanks

    def _rows(self, count: Any, shape: list) -> dict[str, Any]:
        return {"element_shape": [count, *shape], "element_dtype": self._constant.dtype}


def take_note(owner: Any, x: tf.Tensor) -> tuple[Any, list]:
    """The constant and this step's blanks, for the first op that asks. Others get no blanks."""
    constant, blanks = getattr(owner, "note", (None, []))
    if not blanks or blanks[0].graph is not getattr(x, "graph", None):
        return None, []
    del owner.note
    return constant, blanks


def product(x: tf.Tensor, w: Any) -> tf.Tensor:
    """x @ w."""
    constant, blanks = take_note(w, x)
    if not blanks:
        return tf.matmul(x, w)

    @tf.custom_gradient
    def noted(x: tf.Tensor, *_: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        return x @ constant, lambda dy: (tf.matmul(dy, constant, transpose_b=True), x, dy)

    return noted(x, *blanks)


def kernel_notes(kernel: Any, dtype: str, counts: tf.Tensor) -> Notes:
    """For (N, I) @ (I, O), where N is `counts[t]`."""
    w = tf.cast(tf.convert_to_tensor(kernel), dtype)
    return Notes(kernel, [w], counts, [[size] for size in w.shape], _summed_over_rows)


def grid_notes(a: tf.Tensor, per_photo: Any, steps: tf.Tensor) -> Notes:
    """For (photos, C, L) @ (photos, L, D)."""
    return notes_by_photo([a], per_photo, steps, _summed_over_rows)


def notes_by_photo(sources: list, per_photo: Any, steps: tf.Tensor, gradient: Callable) -> Notes:
    """The first source is (photos, L, D). `gradient` gets (photos, T·C, L) and (photos, T·C, D)."""
    photos, *widths = keras.ops.shape(grid := sources[0])

    def joined(x: tf.Tensor, width: Any) -> tf.Tensor:
        x = tf.transpose(tf.reshape(x, [steps, photos, per_photo, width]), [1, 0, 2, 3])
        return tf.reshape(x, [photos, steps * per_photo, width])

    shapes, counts = [[per_photo, width] for width in widths], tf.fill([steps], photos)
    return Notes(grid, sources, counts, shapes, lambda *x: gradient(*map(joined, x, widths)))


def _summed_over_rows(x: tf.Tensor, dy: tf.Tensor) -> tf.Tensor:
    return tf.matmul(x, dy, transpose_a=True)
