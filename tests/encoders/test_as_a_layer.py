"""An encoder as a Keras layer, and the ways in which it runs."""

import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell import Encoder, InputError, load_encoder
from show_attend_tell.encoders import encoder as encoder_module
from show_attend_tell.encoders import vit
from show_attend_tell.encoders.encoder import BATCH_SIZE
from tests.helpers.models import assert_close, tiny_captioner
from tests.helpers.photos import encoded, small_photo
from tests.helpers.transformers import JOINED, write_weights

PHOTOS = [small_photo(index) for index in range(3)]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return write_weights(tmp_path_factory.mktemp("weights"))


@pytest.fixture
def joined(weights):
    return load_encoder(JOINED, weights)


def resized(encoder):
    return tf.stack([encoder.resize(np.asarray(photo)) for photo in PHOTOS])


def convolutional():
    return Encoder.from_keras(keras.Sequential([keras.layers.Conv2D(2, 2, 2)]), 4)


def test_encoding_makes_no_variable_and_gives_the_layer_s_grids(joined):
    joined.fingerprint()
    grids = joined.encode(PHOTOS)
    assert (isinstance(joined, keras.Layer), joined.weights) == (True, [])
    assert_close([joined(resized(joined)), joined.frozen()(resized(joined))], [grids] * 2)
    assert len(joined.weights) == 2 * (2 * 16 + 5) + 2 * 2 + 1


def test_it_learns_inside_a_keras_model_and_leaves_its_file_alone(joined, weights):
    before, pixels = joined.encode(PHOTOS), keras.Input([joined.image_size] * 2 + [3])
    model = keras.Model(pixels, joined(pixels))
    with tf.GradientTape() as tape:
        loss = tf.reduce_mean((model(resized(joined)) - 1) ** 2)
    keras.optimizers.SGD(5.0).apply(tape.gradient(loss, model.weights), model.weights)
    after = joined.encode(PHOTOS)
    assert np.mean((after - 1) ** 2) < 0.95 * loss
    assert_close([model(resized(joined)), joined.frozen()(resized(joined))], [after] * 2)
    assert_close(load_encoder(JOINED, weights).encode(PHOTOS), before)


def test_its_first_call_can_be_inside_a_graph_and_in_mixed_precision(joined):
    expected, dataset = joined.encode(PHOTOS), tf.data.Dataset.from_tensors(resized(joined))
    keras.config.set_dtype_policy("mixed_float16")
    try:
        assert_close(dataset.map(joined).get_single_element(), expected)
    finally:
        keras.config.set_dtype_policy("float32")


def test_an_encoder_that_is_loaded_in_a_strategy_s_scope_has_its_variables(weights, two_devices):
    with two_devices.scope():
        encoder = load_encoder("dinov2-small", weights / "dinov2-small")
    assert isinstance(encoder.weights[-1].value, tf.distribute.DistributedValues)


def test_a_file_may_be_deleted_after_loading_but_not_rewritten(weights, tmp_path):
    source = weights / "dinov2-small" / "model.safetensors"
    gone, cut = (shutil.copy(source, tmp_path / name) for name in ("gone", "cut"))
    first, second = (load_encoder("dinov2-small", path) for path in (gone, cut))
    expected = second.encode(PHOTOS[:1])
    gone.unlink()
    cut.write_bytes(b"cut short")
    assert_close(first.encode(PHOTOS[:1]), expected, 0)
    with pytest.raises(InputError, match="cut has changed since it was loaded"):
        second.encode(PHOTOS[:1])


@pytest.mark.parametrize("kind", ["float", "int8", "keras"])
def test_a_photo_s_grid_does_not_depend_on_its_company(kind, joined):
    encoder = {"float": joined, "int8": joined.in_int8(), "keras": convolutional()}[kind]
    crowd = list(encoder.encode_each([*PHOTOS[1:] * (BATCH_SIZE // 2), PHOTOS[0]][::-1]))
    rounding = 1e-5 * (kind == "float")  # XLA compiles a transformer's full batches
    assert_close(crowd[0], encoder.encode(PHOTOS[:1])[0], rounding)


@pytest.mark.parametrize(("count", "xla"), [(BATCH_SIZE, True), (BATCH_SIZE, False), (3, True)])
def test_xla_compiles_only_full_batches_and_only_if_allowed(joined, count, xla, monkeypatch):
    compiled, joined.xla = [], xla
    monkeypatch.setattr(vit, "compiled", lambda f: compiled.append(f) or f)
    assert len(joined.encode(PHOTOS[:1] * count)) == count
    assert bool(compiled) == (xla and count == BATCH_SIZE)


def test_a_photo_gets_the_same_caption_alone_and_in_a_large_folder(joined):
    captioner, photo = tiny_captioner(encoder=joined), encoded(PHOTOS[0].resize((800, 400)), "JPEG")
    [alone], [*_, among] = captioner.caption(photo), captioner.caption([*PHOTOS * 11, photo])
    assert (among.text, among.score) == (alone.text, pytest.approx(alone.score, rel=1e-5))


def test_photos_keep_their_order_among_those_that_cannot_be_read():
    encoder, photos = load_encoder("pixels"), [b""] * BATCH_SIZE + [b"no photo", *PHOTOS] * 5
    results = list(encoder.encode_each(photos))
    assert [isinstance(x, InputError) for x in results] == [isinstance(x, bytes) for x in photos]
    grids = [x for x in results if not isinstance(x, InputError)]
    assert_close(np.stack(grids), encoder.encode(PHOTOS * 5))


@pytest.mark.parametrize(("tuned", "xla"), [(1, True), (1, False), (0, True)])
def test_xla_compiles_only_convolutions_that_learn_and_only_if_allowed(tuned, xla, monkeypatch):
    compiled, encoder = [], convolutional()
    monkeypatch.setattr(encoder_module, "xla_function", lambda f: compiled.append(f) or f)
    encoder.tuned_blocks, encoder.xla = tuned, xla
    assert_close(encoder(resized(encoder)), encoder.encode(PHOTOS))
    assert bool(compiled) == bool(tuned and xla)


def test_on_a_gpu_every_batch_has_one_shape(joined, monkeypatch):
    expected = joined.encode(PHOTOS)
    for module in encoder_module, vit:
        monkeypatch.setattr(module, "uses_gpu", lambda: True)
    assert_close([joined.encode(PHOTOS), joined.encode(PHOTOS[:1])], [expected, expected[:1]])
    assert [part._graph.experimental_get_tracing_count() for part in joined.parts] == [1, 1]
