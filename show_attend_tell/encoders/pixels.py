"""An encoder with no weights, for `shapes`."""

import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

from . import checksums
from .encoder import Encoder

SIDE, STRIDE, WINDOW, MARGIN = 14, 2, 6, 2


class PixelPatches(Encoder):
    """Each location has the brightness of a window around it, its own colour, and its place.

    Windows overlap, so that some one of them holds a whole shape. Colour is kept out of them, so
    that an outline is the same in every colour, and a colour is seen only on the shape itself. A
    coordinate is given as 13 steps ("past column 0?", "past column 1?", ...), which makes "further
    right" a linear question. Three zeros make a width that four heads can share.
    """

    def __init__(self, name: str, _: object = None) -> None:
        super().__init__(name, SIDE * STRIDE, (SIDE, SIDE, 68), checksums.of_arrays([]))

    def grids(self, pixels: tf.Tensor) -> tf.Tensor:
        brightness = tf.pad(tf.reduce_max(pixels, axis=-1) / 255, [[0, 0], *[[MARGIN] * 2] * 2])
        # Windows are gathered, since LiteRT has no `extract_patches`.
        indices = np.arange(brightness.shape[1] ** 2).reshape(brightness.shape[1:])
        windows = sliding_window_view(indices, (WINDOW, WINDOW))[::STRIDE, ::STRIDE]
        flat = tf.reshape(brightness, [-1, indices.size])
        patches = tf.gather(flat, windows.reshape(SIDE**2, -1), axis=1)
        colors = tf.nn.avg_pool2d(pixels / 255, STRIDE, STRIDE, "VALID")
        rows, columns = np.divmod(np.arange(SIDE**2)[:, None], SIDE)
        places = np.hstack([columns > np.arange(SIDE - 1), rows > np.arange(SIDE + 2)])
        places = tf.zeros_like(patches[..., :1]) + places.astype(np.float32)
        return tf.concat([patches, tf.reshape(colors, [-1, SIDE**2, 3]), places], axis=-1)
