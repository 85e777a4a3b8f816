import math
from typing import Any

import numpy as np
import tensorflow as tf

from .attention_layer import AttentionLayer
from .base import Shape, register
from .ops import dense


@register
class LocalAttention(AttentionLayer):
    """Soft attention near a place that h predicts (Luong et al. 2015, "local-p", eq. 9, 10).

        p = S·sigmoid(tanh(h·w_p)·v_p)        αᵢ ∝ softmax(e)ᵢ · exp(−|i − p|² / 2σ²)

    σ is half of `radius`, which counts cells. On a square grid of S × S cells, p has two
    coordinates. Any other number of locations is taken as a sequence, as in the paper. Unlike the
    paper, we normalise the product so that α sums to 1, and leave it to the Gaussian to fade out.
    """

    def __init__(self, radius: float = 6.0, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.radius = radius

    def build(self, features_shape: Shape, features_proj_shape: Shape, h_shape: Shape) -> None:
        super().build(features_shape, features_proj_shape, h_shape)
        locations, width = features_proj_shape[1:]
        side = math.isqrt(locations)
        sides = (side, side) if side**2 == locations else (locations,)
        self.side = sides[0]
        self.centres = np.indices(sides).reshape(-1, locations).T + 0.5  # (L, 2), or (L, 1)
        self.w_p = self.matrix("w_p", h_shape[-1], width)
        self.v_p = self.matrix("v_p", width, len(sides))

    def scores(self, features_proj: tf.Tensor, h: tf.Tensor) -> tf.Tensor:
        place = self.side * tf.sigmoid(dense(tf.tanh(dense(h, self.w_p)), self.v_p))  # (N, 2)
        squared_distance = tf.reduce_sum((place[..., None, :] - self.centres) ** 2, -1)  # (N, L)
        # To add its logarithm before the softmax is to multiply by the Gaussian and normalise.
        return super().scores(features_proj, h) - squared_distance / (2 * (self.radius / 2) ** 2)
