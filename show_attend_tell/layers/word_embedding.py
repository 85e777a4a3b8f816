from typing import Any

import keras
import tensorflow as tf

from .base import Layer, Shape, register


@register
class WordEmbedding(Layer):
    """x = w[word], where `w` is (V, M) and starts uniform in ±1."""

    scope = "word_embedding"

    def __init__(self, vocab_size: int, dim_embed: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocab_size = vocab_size
        self.dim_embed = dim_embed

    def build(self, words_shape: Shape) -> None:
        self.w = self.add_weight(
            name="w",
            shape=(self.vocab_size, self.dim_embed),
            initializer=keras.initializers.RandomUniform(-1.0, 1.0),
        )

    def call(self, words: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.convert_to_tensor(self.w), words)  # (..., M)
