"""Keeps a backbone's convolutions off the slow kernel that `show_attend_tell.onednn` describes."""

import keras
import tensorflow as tf

from ..layers.ops import xla_allowed


def with_fast_convolutions(model: keras.Model) -> keras.Model:
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.Conv2D):
            _reroute(layer)
    return model


def _reroute(layer: keras.layers.Conv2D) -> None:
    """Through XLA, or in an export, which may hold none, with the kernel as a constant."""
    plain = layer.convolution_op
    compiled = tf.function(plain, jit_compile=True, autograph=False)

    def convolve(inputs: tf.Tensor, kernel: keras.Variable) -> tf.Tensor:
        if xla_allowed():
            return compiled(inputs, tf.convert_to_tensor(kernel))
        with tf.init_scope():
            values = kernel.numpy()
        return plain(inputs, tf.constant(values))

    layer.convolution_op = convolve
