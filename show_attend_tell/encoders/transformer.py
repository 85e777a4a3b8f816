"""A pre-norm transformer's block, in the form that SigLIP 2 and DINOv2 share.

Kernels are (outputs, inputs), as their makers publish them. That is also the faster layout.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

HEAD_WIDTH = 64
EPSILON = 1e-6
QUERY_KEY_VALUE = ("query", "key", "value")

Weights = Mapping[str, Sequence[Any]]  # by layer: a kernel and a bias, or a scale and an offset


def linear(x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    return tf.nn.bias_add(tf.matmul(x, kernel, transpose_b=True), bias)


def layer_norm(x: tf.Tensor, scale: tf.Tensor, offset: tf.Tensor) -> tf.Tensor:
    mean, variance = tf.nn.moments(x, [-1], keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + EPSILON) * scale + offset


def gelu(x: tf.Tensor, by_tanh: bool) -> tf.Tensor:
    """(1 + tanh(u)) / 2 is σ(2u), which takes fewer passes over x than TensorFlow's own form."""
    if not by_tanh:
        return tf.nn.gelu(x)
    factor = math.sqrt(8 / math.pi)
    return x * tf.sigmoid(x * (factor + factor * 0.044715 * tf.square(x)))


def feed_forward(x: tf.Tensor, w: Weights, tanh_gelu: bool, linear: Callable = linear) -> tf.Tensor:
    hidden = linear(layer_norm(x, *w["norm2"]), *w["expand"])
    return linear(gelu(hidden, tanh_gelu), *w["contract"])


def block(x: tf.Tensor, w: Weights, tanh_gelu: bool, linear: Callable = linear) -> tf.Tensor:
    """x + attention(norm(x)), then x + mlp(norm(x)). DINOv2 scales both branches by channel."""
    _, length, width = x.shape
    [scale1], [scale2] = w.get("scale1", [1.0]), w.get("scale2", [1.0])
    x = tf.reshape(x, [-1, width])  # (N·L, D)
    normed = layer_norm(x, *w["norm1"])
    by_head = [-1, length, width // HEAD_WIDTH, HEAD_WIDTH]
    query, key, value = (
        tf.transpose(tf.reshape(linear(normed, *w[name]), by_head), [0, 2, 1, 3])
        for name in QUERY_KEY_VALUE
    )  # (N, heads, L, d)
    mixed = tf.nn.softmax(tf.matmul(query * HEAD_WIDTH**-0.5, key, transpose_b=True)) @ value
    x += scale1 * linear(tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [-1, width]), *w["output"])
    x += scale2 * feed_forward(x, w, tanh_gelu, linear)
    return tf.reshape(x, [-1, length, width])


# The weights are arguments, so one small graph serves all the blocks of a network.
traced_block = tf.function(block, autograph=False)
