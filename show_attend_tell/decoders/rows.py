"""The rows of a decoder's batch: one for each caption or beam, and several for each photo."""

from typing import Any

import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..layers.ops import map_tensors, rows_of, shape_of
from ..layers.words import Draw


class Rows:
    """C rows for each photo. `order` has each row's place in (photos, C), counted row by row.

    If it `fuses`, the graph will train many times, and so may hold small XLA programs.
    """

    shrinks = False

    def __init__(self, photos: Any, per_photo: Any, fuses: bool = False) -> None:
        self.photos, self.per_photo, self.fuses = photos, per_photo, fuses
        self.order = tf.range(photos * per_photo)

    def of_photos(self, nest: Any) -> Any:
        """(photos, ...) → (N, ...): a copy of its photo's for each row."""
        return rows_of(nest, self.order // self.per_photo)

    def by_photo(self, x: tf.Tensor) -> tf.Tensor:
        """(N, ...) → (photos, C, ...). The last row stands in for those that have left."""
        if self.shrinks:
            x = rows_of(x, tf.minimum(tf.math.invert_permutation(self.order), tf.shape(x)[0] - 1))
        return tf.reshape(x, [self.photos, self.per_photo, *shape_of(x)[1:]])

    def by_row(self, x: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
        """The reverse, for the `count` rows that are still there."""
        x = tf.reshape(x, [self.photos * self.per_photo, *shape_of(x)[2:]])
        return rows_of(x, self.order[:count]) if self.shrinks else x


class Batch(Rows):
    """Captions that are already written: the words to feed, and the words to predict.

    If it `skips` the padding, only the real words get logits. If it `shrinks` too, the longest
    captions come first, and each leaves the loop when it has ended.
    """

    def __init__(
        self,
        inputs: tf.Tensor,
        targets: tf.Tensor,
        draws: Draw | None = None,
        skips: bool = False,
        shrinks: bool = False,
        fuses: bool = False,
    ) -> None:
        photos, per_photo, steps = shape_of(targets)
        super().__init__(photos, per_photo, fuses)
        inputs, targets = (tf.reshape(x, [photos * per_photo, steps]) for x in (inputs, targets))
        lengths = tf.reduce_max(tf.where(targets != NULL, tf.range(1, steps + 1), 0), axis=1)
        going_on = tf.range(steps)[:, None] < lengths  # (T, N)
        self.counts = tf.reduce_sum(tf.cast(going_on, tf.int32), axis=1)  # the rows at each step
        if skips:
            self.places = tf.cast(tf.where(going_on), tf.int32)[:, ::-1]
            self.counts = self.counts[: tf.maximum(tf.reduce_max(lengths), 1)]
            inputs = inputs[:, : tf.size(self.counts)]
        else:
            each = tf.meshgrid(self.order, tf.range(steps))
            self.places = tf.reshape(tf.stack(each, axis=-1), [-1, 2])
        if shrinks:
            self.order = tf.argsort(-lengths, stable=True)
        self.inputs, self.targets = tf.gather(inputs, self.order), targets
        self.draws, self.shrinks = draws, shrinks

    def draw_at(self, t: tf.Tensor) -> Draw | None:
        order = self.order[: self.counts[t]] if self.shrinks else self.order
        return self.draws and self.draws.map(lambda x: tf.gather(x[t], order))

    def joined(self, steps: tf.TensorArray, one: tf.Tensor) -> tf.Tensor:
        """T steps like `one` → (N, T, ...). If they have shrunk, just one after the other."""
        if self.shrinks:
            return tf.ensure_shape(steps.concat(), one.shape)
        y = tf.ensure_shape(steps.stack(), [None, *one.shape])
        return tf.transpose(y, [1, 0, *range(2, y.shape.rank)])

    def words_of(self, steps: Any) -> Any:
        """Joined steps → (W, ...), in the order of `places`."""
        if not self.shrinks:
            return map_tensors(lambda x: tf.gather_nd(x, self.places), steps)
        rows = tf.gather(tf.math.invert_permutation(self.order), self.places[:, 0])
        return rows_of(
            steps, tf.gather(tf.cumsum(self.counts, exclusive=True), self.places[:, 1]) + rows
        )
