"""The one way in which photos are resized: bicubic, with antialiasing."""

import numpy as np
import tensorflow as tf

from ..layers.ops import shape_of

# A new row depends on a few old ones. So a photo is resized in bands, each from the old rows near
# it. That skips most products with zero, and never holds the whole photo as floats.
BANDS = 8
REACH = 2.0  # of the cubic, in rows of whichever photo has fewer


def resized(pixels: tf.Tensor, size: int) -> tf.Tensor:
    """RGB (height, width, 3) from 0 to 255 → float (size, size, 3)."""
    if pixels.shape[0] == pixels.shape[1] == size:
        return tf.cast(pixels, tf.float32)
    return tf.clip_by_value(tf.image.resize(pixels, [size] * 2, "bicubic", antialias=True), 0, 255)


def resized_by_products(pixels: tf.Tensor, size: int) -> tf.Tensor:
    """The same for (N, height, width, 3) in matrix products, since XLA and LiteRT lack that op."""
    if pixels.shape[1] == pixels.shape[2] == size:
        return pixels
    by_row = _to_rows(tf.transpose(pixels, [1, 0, 2, 3]), size)  # (size, N, width, 3)
    by_column = _to_rows(tf.transpose(by_row, [2, 1, 0, 3]), size)  # (size, N, size, 3)
    return tf.clip_by_value(tf.transpose(by_column, [1, 2, 0, 3]), 0, 255)


def _to_rows(x: tf.Tensor, size: int) -> tf.Tensor:
    """(rows, ...) → float (size, ...)."""
    rows, *rest = shape_of(x)
    lines, scale, bands = tf.reshape(x, [rows, -1]), tf.cast(rows, tf.float32) / size, []
    stretch = tf.maximum(scale, 1.0)  # the cubic is widened where the photo shrinks
    for middles in np.array_split(np.arange(size, dtype=np.float32) + 0.5, min(BANDS, size)):
        start = tf.maximum(tf.cast(scale * middles[0] - REACH * stretch, tf.int32), 0)
        end = tf.minimum(tf.cast(scale * middles[-1] + REACH * stretch, tf.int32) + 1, rows)
        old_middles = tf.cast(tf.range(start, end), tf.float32) + 0.5
        weights = _cubic(tf.abs(old_middles - scale * middles[:, None]) / stretch)
        weights /= tf.reduce_sum(weights, axis=1, keepdims=True)
        bands.append(weights @ tf.cast(lines[start:end], tf.float32))
    return tf.reshape(tf.concat(bands, axis=0), [size, *rest])


def _cubic(distance: tf.Tensor) -> tf.Tensor:
    """Keys's, with a = −0.5."""
    x = tf.minimum(distance, REACH)
    return tf.where(x < 1, (1.5 * x - 2.5) * x * x + 1, ((2.5 - 0.5 * x) * x - 4) * x + 2)
