import tensorflow as tf

from .base import Layer, Shape, register
from .ops import shape_of, weighted_sum


@register
class MeanAttention(Layer):
    """No attention, as a control: α = 1/L everywhere, so every word sees the grid's mean."""

    scope = "attention_layer"

    def build(self, features_shape: Shape, features_proj_shape: Shape, h_shape: Shape) -> None:
        self.num_locations = features_shape[1]

    def call(
        self, features: tf.Tensor, features_proj: tf.Tensor, h: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        alpha = tf.ones([*shape_of(h)[:-1], self.num_locations], h.dtype) / self.num_locations
        return weighted_sum(alpha, features), alpha
