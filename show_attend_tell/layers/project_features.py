from typing import Any

import tensorflow as tf

from .base import Layer, Shape, register
from .ops import dense


@register
class ProjectFeatures(Layer):
    """p = a·w, the half of the attention network that is the same for every word.

    `w` is (D, A). It has no bias, because `AttentionLayer` adds one to the sum.
    """

    scope = "project_features"

    def __init__(self, dim_attention: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.dim_attention = dim_attention

    def build(self, features_shape: Shape) -> None:
        self.w = self.matrix("w", features_shape[-1], self.dim_attention)

    def call(self, features: tf.Tensor) -> tf.Tensor:
        return dense(features, self.w)  # (N, L, A)
