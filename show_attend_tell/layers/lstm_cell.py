from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from .base import Layer, Shape, register
from .ops import dense


@register
class LSTMCell(Layer):
    """TF1's `BasicLSTMCell`, as a Keras RNN cell (Xu et al. 2015, eq. 1 to 3).

        i, g, f, o = [x, z, h]·kernel + bias
        c ← σ(f + 1)·c + σ(i)·tanh(g)        h ← σ(o)·tanh(c)

    `inputs` is [x, z], the state is [h, c], and `kernel` is (M + D + H, 4H).
    """

    scope = "lstm"

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.output_size = units
        self.state_size = [units, units]

    def build(self, inputs_shape: Shape, states_shape: Any = None) -> None:
        self.kernel = self.matrix("kernel", inputs_shape[-1] + self.units, 4 * self.units)
        self.bias = self.vector("bias", 4 * self.units)

    def call(
        self, inputs: tf.Tensor, states: Sequence[tf.Tensor]
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        h, c = states
        gates = dense(tf.concat([inputs, h], axis=-1), self.kernel) + self.bias
        i, g, f, o = tf.split(gates, 4, axis=-1)  # (N, H) each
        c = tf.sigmoid(f + 1) * c + tf.sigmoid(i) * tf.tanh(g)
        h = tf.sigmoid(o) * tf.tanh(c)
        return h, [h, c]
