from typing import Any

import keras
import tensorflow as tf

from .attention_layer import AttentionLayer
from .base import Shape, given, register
from .ops import shape_of, sum_over_replicas, weighted_sum
from .words import Draw, Words


@register
class HardAttention(AttentionLayer):
    """Hard attention: soft attention's α, but only one location is seen (Xu et al. 2015, eq. 8, 9).

        s ~ Multinoulli(α)        z = a[s]

    No gradient passes through the draw, so `training_loss` supplies one. Without a `draw`, the
    likeliest location is used.
    """

    penalized = False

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
        mask: tf.Tensor | None = None,
        draw: Draw | None = None,
    ) -> tuple[tf.Tensor, tf.Tensor]:
        alpha = self.alpha(features_proj, h, **given(mask=mask))  # (N, L)
        draw = draw or Draw(noise=tf.zeros([]), sampled=tf.constant(True))
        context = weighted_sum(choose(alpha, draw), features)  # (N, D)
        return context, alpha

    @staticmethod
    def paths(options: Any) -> int:
        return options.num_samples

    @staticmethod
    def training_draws(options: Any, shape: list, seeds: keras.random.SeedGenerator) -> Draw:
        """Noise for every step, and a coin for every caption: sample, or use the expectation."""
        noise = gumbel(keras.random.uniform(shape, dtype="float32", seed=seeds))
        coins = keras.random.uniform(shape[1:2], dtype="float32", seed=seeds)
        return Draw(noise, tf.broadcast_to(coins < options.sample_probability, shape[:2]))

    @staticmethod
    def decoding_draws(mode: str, shape: list, seed: int | tf.Tensor) -> Draw:
        """Photos share their noise, so that a caption does not depend on its batch."""
        steps, _, locations = shape

        def noise(t: tf.Tensor) -> tf.Tensor:
            return gumbel(tf.random.stateless_uniform([1, locations], [seed, t]))

        by_step = tf.zeros([])
        if mode == "sample":
            by_step = tf.map_fn(noise, tf.range(steps), fn_output_signature=tf.float32)
        return Draw(tf.broadcast_to(by_step, shape), tf.fill(shape[:2], mode != "expectation"))

    @staticmethod
    def applied(alphas: tf.Tensor, draw: Draw | None) -> tf.Tensor:
        return alphas if draw is None else choose(alphas[:, 0], draw)[:, None]

    def training_loss(  # type: ignore[override]
        self, options: Any, words: Words, draws: Draw | None, log_likelihood: tf.Tensor
    ) -> tf.Tensor:
        """A term that is worth zero, and whose gradient teaches α (Xu et al. 2015, section 4.1).

            −λ_r (reward − b) ∂log p(s|a) − λ_e ∂H[s]        b ← 0.9 b + 0.1 reward

        Captions that used the expectation drew no path, and get the entropy term alone.
        """
        assert draws is not None
        alphas = tf.cast(words.alphas[:, 0], tf.float32)  # (W, L)
        path = tf.stop_gradient(choose(alphas, words.draw_of_each(draws)))
        log_p_path = words.sum_by_caption(tf.reduce_sum(path * log_alpha(alphas), -1))  # (N,)
        entropy = -words.sum_by_caption(tf.reduce_sum(alphas * log_alpha(alphas), -1))

        lengths = words.sum_by_caption(tf.ones_like(alphas[:, 0]))
        reward = tf.stop_gradient(log_likelihood)
        if options.reward == "word":
            reward = tf.math.divide_no_nan(reward, lengths)
        sampled = tf.cast(draws.sampled[0] & (lengths > 0), tf.float32)
        advantage = sampled * (reward - self.baseline)
        gain = options.lambda_r * advantage * log_p_path + options.lambda_e * entropy

        total, count = (sum_over_replicas(tf.reduce_sum(x)) for x in (advantage, sampled))
        self.baseline.assign(self.baseline + 0.1 * tf.math.divide_no_nan(total, count))
        return tf.stop_gradient(gain) - gain


def gumbel(uniform: tf.Tensor) -> tf.Tensor:
    """Noise g such that argmax(log p + g) is a sample from p."""
    return -tf.math.log(-tf.math.log(tf.maximum(uniform, 1e-20)))


def log_alpha(alpha: tf.Tensor) -> tf.Tensor:
    """log α in float32, finite where α has underflowed."""
    return tf.math.log(tf.maximum(tf.cast(alpha, tf.float32), 1e-20))


def choose(alpha: tf.Tensor, draw: Draw) -> tf.Tensor:
    """The weights that a hard step puts on the grid: one location, or α itself."""
    location = tf.argmax(log_alpha(alpha) + draw.noise, axis=-1)
    one_hot = tf.one_hot(location, shape_of(alpha)[-1], dtype=alpha.dtype)
    return tf.where(draw.sampled[..., None], one_hot, alpha)
