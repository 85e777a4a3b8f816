import tensorflow as tf

from .base import Layer, Shape, register
from .ops import dense


@register
class Selector(Layer):
    """The gate that says how much the next word needs the photo (Xu et al. 2015, section 4.2.1).

        β = sigmoid(h·w + b)        z ← βz

    `w` is (H, 1) and `b` is (1,), so β is one number for each word.

    >>> context, beta = Selector()(tf.ones((2, 8)), tf.ones((2, 32)))
    >>> context.shape, beta.shape
    (TensorShape([2, 8]), TensorShape([2, 1]))
    """

    scope = "selector"

    def build(self, context_shape: Shape, h_shape: Shape) -> None:
        self.w = self.matrix("w", h_shape[-1], 1)
        self.b = self.vector("b", 1)

    def call(self, context: tf.Tensor, h: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        beta = tf.sigmoid(dense(h, self.w) + self.b)  # (N, 1)
        return beta * context, beta
