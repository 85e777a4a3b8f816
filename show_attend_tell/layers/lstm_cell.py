from collections.abc import Callable
from typing import Any

import tensorflow as tf

from .base import Layer, Shape, register
from .ops import Rows, dense


@register
class LSTMCell(Layer):
    """TF1's `BasicLSTMCell` on the word and the context (Xu et al. 2015, eq. 1 to 3).

        i, g, f, o = [x, z, h]·kernel + bias
        c ← σ(f + 1)·c + σ(i)·tanh(g)        h ← σ(o)·tanh(c)

    `kernel` is (M + D + H, 4H). The word's share of the product does not depend on the state, so
    `word_gates` computes it apart, for all the steps of a caption at once.
    """

    scope = "lstm"

    def __init__(self, dim_embed: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dim_embed = dim_embed

    def build(self, context_shape: Shape, h_shape: Shape) -> None:
        dim_input = self.dim_embed + context_shape[-1] + h_shape[-1]
        self.kernel = self.matrix("kernel", dim_input, 4 * h_shape[-1])
        self.bias = self.vector("bias", 4 * h_shape[-1])

    def kernels(self) -> list[tf.Tensor]:
        """The word's rows of the kernel, (M, 4H), and the rest, (D + H, 4H)."""
        return tf.split(tf.cast(self.kernel, self.compute_dtype), [self.dim_embed, -1])

    def word_gates(self, x: tf.Tensor, word_kernel: tf.Tensor) -> tf.Tensor:
        return dense(x, word_kernel) + tf.cast(self.bias, x.dtype)  # (..., 4H)

    def call(
        self,
        word_gates: tf.Tensor,
        context: tf.Tensor,
        c: tf.Tensor,
        h: tf.Tensor,
        live: tf.Tensor | None = None,
        times_kernel: Callable[[tf.Tensor], tf.Tensor] | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """One step. Rows that are not `live` are skipped, and their new state means nothing.

        A loop can give `times_kernel`, a faster way to multiply [z, h] by its rows of the kernel.
        """
        rows = Rows(tf.ones_like(h[..., 0], tf.bool) if live is None else live)
        inputs = rows.pack(tf.concat([context, h], axis=-1))
        product = times_kernel(inputs) if times_kernel else inputs @ self.kernels()[1]
        gates = word_gates + rows.unpack(product)
        i, g, f, o = tf.split(gates, 4, axis=-1)  # (N, H) each
        c = tf.sigmoid(f + 1) * c + tf.sigmoid(i) * tf.tanh(g)
        return c, tf.sigmoid(o) * tf.tanh(c)
