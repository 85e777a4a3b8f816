import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from show_attend_tell import load_encoder, sample_photos
from show_attend_tell.datasets.photos.reading import read_photo
from show_attend_tell.serving.litert_conversion import to_litert
from tests.helpers.models import assert_close
from tests.helpers.photos import small_photo
from tests.helpers.transformers import JOINED, write_weights


def converted(function, x, weights):
    """The file's size, and its result."""
    content = to_litert(lambda x: {"y": function(x)}, tf.TensorSpec(x.shape, name="x"), weights)
    return len(content), Interpreter(model_content=content).get_signature_runner()(x=x)["y"]


def test_an_encoder_in_int8_is_small_and_close(tmp_path):
    encoder = load_encoder(JOINED, write_weights(tmp_path))
    pixels = encoder.resize(np.asarray(small_photo()))[None].numpy()
    exact, forward = encoder(pixels), encoder.frozen(rotated=True)
    assert_close(forward(pixels), exact, 1e-4)
    size, grids = converted(forward, pixels, "int8")
    assert size < 0.5 * sum(weight.numpy().nbytes for weight in encoder.weights)
    assert np.linalg.norm(grids - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.slow
def test_siglip_s_huge_channels_survive_int8():
    encoder = load_encoder("siglip2-base")
    pixels = encoder.resize(read_photo(sample_photos()[2]))[None].numpy()
    grids, head = (
        converted(encoder.frozen(rotated=True), pixels, "int8")[1],
        encoder.photo_head(),
    )
    assert np.sum(head(grids) * head(encoder(pixels))) > 0.998  # 0.96 if they are not spread


@pytest.mark.parametrize("weights", ["float32", "int8"])
def test_a_constant_in_int8_stays_so(weights):
    table = np.random.default_rng(0).integers(-127, 128, (4000, 256), np.int8)
    constant, x = tf.constant(table), np.linspace(0, 1, 256, dtype="float32")[None]
    size, found = converted(
        lambda x: tf.matmul(x, tf.cast(constant, tf.float32), transpose_b=True), x, weights
    )
    assert size < 1.1 * table.nbytes
    np.testing.assert_allclose(found, x @ table.T, atol=0.01)
