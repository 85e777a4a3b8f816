"""Drawing captions: each on its own, or K different ones by a beam (Kool et al. 2019).

For the latter, each caption's log-probability gets Gumbel noise, and the K highest are kept. The
noise of its continuations is shifted so that their highest equals its own, so a beam finds them.
"""

from typing import NamedTuple

import tensorflow as tf

from ..datasets.text.tokens import END, NULL, START
from ..layers.hard_attention import gumbel
from ..layers.ops import IMPOSSIBLE, shape_of
from .loop import Captions, Choice, Stepper, decode


class Sampling(NamedTuple):
    temperature: float
    top_p: float
    seed: int | tf.Tensor

    def proposal(self, log_probs: tf.Tensor, kept: tf.Tensor) -> tf.Tensor:
        """The log-probabilities to draw from. Words that are `kept`, (V,), survive `top_p`."""
        possible = log_probs > IMPOSSIBLE / 2
        tempered = tf.where(possible, log_probs / self.temperature, IMPOSSIBLE)
        if self.top_p < 1:
            ordered = tf.sort(tempered, direction="DESCENDING")
            inside = tf.cumsum(tf.nn.softmax(ordered), axis=-1, exclusive=True) < self.top_p
            least = tf.reduce_min(tf.where(inside, ordered, -IMPOSSIBLE), axis=-1, keepdims=True)
            possible &= (tempered >= least) | kept
        return tf.where(
            possible, tf.nn.log_softmax(tf.where(possible, tempered, IMPOSSIBLE)), IMPOSSIBLE
        )

    def noise(self, t: tf.Tensor, shape: list[int]) -> tf.Tensor:
        """The same for every photo, so that its captions do not depend on its batch."""
        # Hard attention's noise is seeded with [seed, t].
        return gumbel(tf.random.stateless_uniform(shape, [self.seed, -1 - t]))


def shifted_to(highest: tf.Tensor, noisy: tf.Tensor) -> tf.Tensor:
    """Gumbel values (..., width), as they would be if their maximum were `highest` (...)."""
    below = noisy - tf.reduce_max(noisy, axis=-1, keepdims=True)
    gap = highest[..., None] - noisy + tf.math.log(-tf.math.expm1(below))
    return highest[..., None] - tf.math.softplus(gap)


def sample(
    model: Stepper,
    num_samples: int,
    max_length: int,
    seed: tf.Tensor,
    temperature: float = 1.0,
    given: tf.Tensor | None = None,
) -> tf.Tensor:
    """Draw (N, num_samples, max_length) tokens, each caption on its own. `seed` is two integers.

    `given`, of that same shape, dictates the words where it is not negative. It then also
    decides where a caption stops: at its first `<NULL>`.
    """

    def choose(t: tf.Tensor, so_far: Captions, log_probs: tf.Tensor) -> Choice:
        flat = tf.reshape(log_probs / temperature, [-1, log_probs.shape[-1]])
        step_seed = tf.random.experimental.stateless_fold_in(seed, t)
        drawn = tf.random.stateless_categorical(flat, 1, step_seed, dtype=tf.int32)
        tokens = tf.where(so_far.words == NULL, NULL, tf.reshape(drawn, shape_of(so_far.words)))
        if given is None:
            return Choice(tokens, tf.where(tokens == END, NULL, tokens))
        tokens = tf.where(given[:, :, t] < 0, tokens, given[:, :, t])
        return Choice(tokens, tokens)

    first = tf.fill([model.photos, num_samples], START)
    return decode(model._replace(map_shapes=()), choose, first, (), max_length).tokens
