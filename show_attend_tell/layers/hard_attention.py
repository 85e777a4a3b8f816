from typing import Any, NamedTuple

import keras
import tensorflow as tf

from .attention_layer import AttentionLayer
from .base import Shape, register
from .ops import weighted_sum


class Draw(NamedTuple):
    """The randomness of a hard step, drawn beforehand so that the step is a pure function."""

    noise: tf.Tensor  # (..., L): Gumbel noise samples from α, and zeros take its argmax
    sampled: tf.Tensor  # (...,) bool: where False, the expectation α stands in for the sample


def gumbel(uniform: tf.Tensor) -> tf.Tensor:
    """Noise g such that argmax(log p + g) is a sample from p."""
    return -tf.math.log(-tf.math.log(tf.maximum(uniform, 1e-20)))


def log_alpha(alpha: tf.Tensor) -> tf.Tensor:
    """log α in float32, finite where α has underflowed."""
    return tf.math.log(tf.maximum(tf.cast(alpha, tf.float32), 1e-20))


def choose(alpha: tf.Tensor, draw: Draw) -> tf.Tensor:
    """The weights that a hard step puts on the grid: one location, or α itself."""
    location = tf.argmax(log_alpha(alpha) + draw.noise, axis=-1)
    one_hot = tf.one_hot(location, alpha.shape[-1], dtype=alpha.dtype)
    return tf.where(draw.sampled[..., None], one_hot, alpha)


@register
class HardAttention(AttentionLayer):
    """Hard attention: soft attention's α, but only one location is seen (Xu et al. 2015, eq. 8, 9).

        s ~ Multinoulli(α)        z = a[s]

    No gradient passes through the draw, so `show_attend_tell.losses.reinforce` supplies one. Its
    moving-average `baseline` is kept here, to be saved with the weights. Without a `draw`, the
    likeliest location is used.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(autocast=False, **kwargs)  # in half precision the noise would tie

    def build(self, features_shape: Shape, features_proj_shape: Shape, h_shape: Shape) -> None:
        super().build(features_shape, features_proj_shape, h_shape)
        self.baseline: keras.Variable = self.add_weight(
            name="baseline",
            shape=(),
            initializer="zeros",
            trainable=False,
            autocast=False,
            aggregation="only_first_replica",
        )

    def call(
        self,
        features: tf.Tensor,
        features_proj: tf.Tensor,
        h: tf.Tensor,
        draw: Draw | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        features, features_proj, h = tf.nest.map_structure(
            lambda x: tf.cast(x, self.compute_dtype), (features, features_proj, h)
        )
        alpha = self.alpha(features_proj, h)  # (N, L)
        context = weighted_sum(choose(alpha, draw or argmax_draw()), features)  # (N, D)
        return context, alpha


def argmax_draw() -> Draw:
    return Draw(noise=tf.zeros([]), sampled=tf.constant(True))
