import math
from typing import Any

import numpy as np
import tensorflow as tf

from ..support.errors import InputError
from ..support.gaussian import gaussian
from .base import Layer, Shape, register
from .ops import dense, last_channels


@register
class ProjectFeatures(Layer):
    """p = a·w, the half of the attention network that is the same for every word.

    `w` is (D, A). It has no bias, because `AttentionLayer` adds one to the sum. With `blur`, which
    is not in the paper, each p is a Gaussian mean of its neighbours' on a square grid. Attention
    then peaks in the middle of a thing, and not on a stray patch at its edge. With `channels`, it
    reads only that many of the grid's last ones.
    """

    scope = "project_features"

    def __init__(
        self,
        dim_attention: int,
        blur: float | None = None,
        channels: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.dim_attention = dim_attention
        self.blur = blur
        self.channels = channels

    def build(self, features_shape: Shape) -> None:
        locations = features_shape[-2]
        if self.blur and math.isqrt(locations or 0) ** 2 != locations:
            raise InputError(f"attention_blur needs a square grid, and L is {locations}")
        self.w = self.matrix("w", self.channels or features_shape[-1], self.dim_attention)

    def call(self, features: tf.Tensor) -> tf.Tensor:
        p = dense(last_channels(features, self.channels), self.w)  # (N, L, A)
        if not self.blur:
            return p
        along_a_side = gaussian(math.isqrt(p.shape[-2]), self.blur)
        return tf.cast(np.kron(along_a_side, along_a_side), p.dtype) @ p
