"""What a model predicted for each word of some captions. Losses are made of it."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from ..datasets.text.tokens import NULL
from .ops import log_prob, shape_of


@dataclasses.dataclass(frozen=True)  # Keras would round a tuple's noise in mixed precision
class Draw:
    """The randomness of hard attention, drawn beforehand so that a step is a pure function."""

    noise: tf.Tensor  # (..., L): Gumbel noise samples from α, and zeros take its argmax
    sampled: tf.Tensor  # (...,) bool: where False, the expectation α stands in for the sample

    def map(self, function: Callable[[tf.Tensor], tf.Tensor]) -> "Draw":
        return Draw(function(self.noise), function(self.sampled))


class Words(NamedTuple):
    """A row for each of W words, in any order. A row whose target is `<NULL>` is padding."""

    logits: tf.Tensor  # (W, V)
    alphas: tf.Tensor  # (W, heads, L), with one head unless attention is multi-head
    betas: tf.Tensor  # (W,)
    seen: tf.Tensor  # (W, D): the context before the gate
    places: tf.Tensor  # (W, 2): the word's caption, and its position in it
    all_targets: tf.Tensor  # (N, T): each caption after its <START>
    draws: Draw | None = None  # (T, N, ...)

    @property
    def targets(self) -> tf.Tensor:
        """(W,)."""
        return tf.gather_nd(self.all_targets, self.places)

    def log_probs(self) -> tf.Tensor:
        """log p(yₜ), (W,)."""
        return log_prob(self.logits, self.targets)

    def sum_by_caption(self, x: tf.Tensor) -> tf.Tensor:
        """(W, ...) → (N, ...), leaving out the padding."""
        captions = shape_of(self.all_targets)[0]
        return tf.math.unsorted_segment_sum(self._blanked(x), self.places[:, 0], captions)

    def in_order(self, x: tf.Tensor) -> tf.Tensor:
        """(W, ...) → (N, T, ...), with zeros for padding."""
        shape = [*shape_of(self.all_targets), *shape_of(x)[1:]]
        return tf.scatter_nd(self.places, self._blanked(x), shape)

    def draw_of_each(self, draws: Draw) -> Draw:
        """Draws (T, N, ...) → (W, ...)."""
        return draws.map(lambda x: tf.gather_nd(x, self.places[:, ::-1]))

    def _blanked(self, x: tf.Tensor) -> tf.Tensor:
        real = (self.targets != NULL)[:, *[None] * (x.shape.rank - 1)]
        return tf.where(real, x, tf.zeros_like(x))
