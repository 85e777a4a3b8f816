import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell.encoders.resizing import resized, resized_by_products
from tests.helpers.photos import small_photo

OF_ONE_SIZE = tf.function(resized_by_products, autograph=False)
OF_ANY_SIZE = tf.function(
    lambda pixels: resized_by_products(pixels, 28),
    [tf.TensorSpec([1, None, None, 3], tf.uint8)],
    autograph=False,
)


@pytest.mark.parametrize("size", [(1, 1), (13, 90), (28, 28), (301, 77), (1100, 513), (3, 5000)])
def test_it_is_tensorflow_s_antialiased_bicubic(size):
    pixels = tf.constant(np.asarray(small_photo().resize(size))[None])
    expected = np.clip(tf.image.resize(pixels, [28, 28], "bicubic", antialias=True), 0, 255)
    for found in (resized(pixels[0], 28)[None], OF_ONE_SIZE(pixels, 28), OF_ANY_SIZE(pixels)):
        np.testing.assert_allclose(found, expected, atol=0.01)


@pytest.mark.parametrize("size", [5, 300])
def test_each_photo_of_a_batch_is_shrunk_or_enlarged_alone(size):
    noise = np.random.default_rng(0).integers(0, 256, (3, 257, 290, 3), np.uint8)
    expected = np.clip(tf.image.resize(noise, [size, size], "bicubic", antialias=True), 0, 255)
    np.testing.assert_allclose(OF_ONE_SIZE(tf.constant(noise), size), expected, atol=0.02)
