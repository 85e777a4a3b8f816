"""Evening out a transformer's few huge channels, which would cost the rest their bits in int8.

x·W is computed as (x·R)(R·W), for a rotation R within each group of neighbouring channels
(Ashkboos et al., "QuaRot", 2024).
"""

import functools

import numpy as np
import tensorflow as tf

from .transformer import Weights, linear

# Hadamard's matrix of 16 rows: a rotation that is its own inverse.
ROTATION = functools.reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 4) / 4


def rotated_kernel(kernel: tf.Tensor) -> np.ndarray:
    """R·W, (inputs, outputs). Another order of its sums would round some weights the other way."""
    outputs = kernel.shape[0]
    groups = np.reshape(tf.transpose(kernel), [-1, len(ROTATION), outputs])
    return (ROTATION @ groups).reshape(-1, outputs)


def with_rotated_kernels(block: Weights) -> Weights:
    return {
        name: [rotated_kernel(first).T if len(first.shape) == 2 else first, *rest]
        for name, (first, *rest) in block.items()
    }


def rotated_linear(x: tf.Tensor, rotated: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """With a rotated kernel, it gives what `linear` gives with the plain one."""
    spread = tf.reshape(x, [-1, len(ROTATION)]) @ ROTATION
    return linear(tf.reshape(spread, [-1, x.shape[1]]), rotated, bias)
