"""An encoder with no weights, for `shapes`."""

import numpy as np
import tensorflow as tf

from .encoder import Network, as_grid

SIDE, STRIDE, WINDOW = 14, 2, 6


def pixel_patches() -> Network:
    """Each location sees a small window of pixels around it, and its own column and row.

    Windows overlap, so that some one of them holds a whole shape. A coordinate is given as 13
    steps ("past column 0?", "past column 1?", ...), which makes "further right" a linear question.
    """
    rows, columns = np.divmod(np.arange(SIDE * SIDE), SIDE)
    thresholds = np.arange(SIDE - 1)
    coordinates = np.hstack([columns[:, None] > thresholds, rows[:, None] > thresholds])

    def forward(pixels: tf.Tensor) -> tf.Tensor:
        window, stride = [1, WINDOW, WINDOW, 1], [1, STRIDE, STRIDE, 1]
        patches = tf.image.extract_patches(pixels / 255, window, stride, [1] * 4, "SAME")
        places = tf.tile(tf.cast(coordinates, tf.float32)[None], [tf.shape(pixels)[0], 1, 1])
        return tf.concat([as_grid(patches), places], axis=-1)

    return Network(forward, SIDE * STRIDE, weights=[])
