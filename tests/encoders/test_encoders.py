import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell import Captioner, Encoder, InputError, load_encoder
from show_attend_tell.encoders.encoder import PREPROCESSING
from show_attend_tell.encoders.loading import described
from tests.helpers.models import assert_close, tiny_captioner
from tests.helpers.photos import small_photo
from tests.helpers.transformers import JOINED, write_weights


def resized(encoder):
    return encoder.resize(np.asarray(small_photo()))[None].numpy()


@pytest.fixture(scope="module")
def vgg(tmp_path_factory):
    """Random weights, in a file and as a list."""
    keras.utils.set_random_seed(0)
    model = keras.applications.VGG16(include_top=False, weights=None)
    model.set_weights([w + 0.01 * (w.ndim == 1) for w in model.get_weights()])
    model.save_weights(path := tmp_path_factory.mktemp("vgg") / "vgg.weights.h5")
    return path, model.get_weights()


def conv5_3(x, weights):
    """VGG16 in NumPy, up to before its last ReLU."""
    for number, (kernel, bias) in enumerate(zip(weights[::2], weights[1::2], strict=True), 1):
        size, padded = len(x), np.pad(x, [(1, 1), (1, 1), (0, 0)])
        out = bias + sum(
            padded[i : i + size, j : j + size].reshape(size * size, -1) @ kernel[i, j]
            for i, j in np.ndindex(3, 3)
        )
        x = np.maximum(out, 0).reshape(size, size, -1)
        if number in (2, 4, 7, 10):
            x = x.reshape(size // 2, 2, size // 2, 2, -1).max(axis=(1, 3))
    return out


@pytest.mark.slow
def test_vgg_in_keras_s_way(vgg):
    encoder = load_encoder("vgg16", vgg[0])
    bgr_less_mean = resized(encoder)[0, ..., ::-1] - np.float32([103.939, 116.779, 123.68])
    assert_close(encoder.encode([small_photo()])[0], np.maximum(conv5_3(bgr_less_mean, vgg[1]), 0))


@pytest.mark.slow
def test_vgg_in_the_tf1_code_s_way(vgg):
    """That code has MatConvNet's kernels, which take RGB, and swaps their first two axes."""
    matconvnet = [vgg[1][0][:, :, ::-1], *vgg[1][1:]]
    as_loaded = [w.transpose(1, 0, 2, 3) if w.ndim == 4 else w for w in matconvnet]
    encoder = load_encoder("vgg16-original", vgg[0])
    assert_close(encoder.encode([small_photo()])[0], conv5_3(resized(encoder)[0], as_loaded))


@pytest.mark.slow
def test_a_run_that_was_saved_with_the_first_release_s_vgg_features_keeps_them(vgg, tmp_path):
    old = described({"name": "vgg16-original", "preprocessing": PREPROCESSING}, vgg[0])
    assert old.fingerprint() != load_encoder("vgg16-original", vgg[0]).fingerprint()
    tiny_captioner(encoder=old).save(tmp_path, self_contained=True)
    encoder = Captioner.load(tmp_path).encoder
    assert_close(encoder.encode([small_photo()])[0], conv5_3(resized(encoder)[0], vgg[1]))


@pytest.mark.parametrize("name", ["vgg19", "resnet50", "hf://some/model", "siglip2-base"])
def test_weights_that_cannot_be_had_are_an_error(name, tmp_path):
    (tmp_path / "bad.h5").write_text("not weights")
    with pytest.raises(InputError, match=r"bad\.h5.*(could not be loaded|not a readable)"):
        load_encoder(name, tmp_path / "bad.h5")


def test_any_backbone_uses_its_own_normalisation_and_drops_the_class_token(tiny_backbone):
    import keras_hub

    encoder = load_encoder("hf://tiny/vit", tiny_backbone)
    expected = keras_hub.models.Backbone.from_preset(tiny_backbone)(resized(encoder) / 127.5 - 1)
    assert encoder.dim_feature == (16, 8)
    assert_close(encoder.encode([small_photo()]), expected[:, 1:])


@keras.saving.register_keras_serializable("student")
def square_root(pixels):
    return tf.sqrt(pixels)


@pytest.mark.parametrize(
    "preprocess",
    [None, keras.applications.resnet.preprocess_input, keras.layers.Rescaling(0.1), square_root],
)
def test_a_keras_network_comes_back_from_its_run_folder(preprocess, tmp_path):
    layers = [keras.layers.Conv2D(3, 2, 2), keras.layers.BatchNormalization()]
    network = keras.Sequential([*layers, keras.layers.Reshape((-1, 6))])
    encoder = Encoder.from_keras(network, image_size=4, preprocess=preprocess)
    pixels = tf.constant(resized(encoder))
    expected = network(preprocess(pixels) if preprocess else pixels)
    tiny_captioner(encoder=encoder).save(tmp_path)
    loaded = Captioner.load(tmp_path).encoder
    assert_close([encoder(pixels), loaded(pixels)], [expected] * 2)
    assert (loaded.grid_shape, loaded.fingerprint()) == ((1, 2), encoder.fingerprint())


def test_other_preprocessing_gets_other_cached_grids_and_code_is_never_stored(shapes, tmp_path):
    network = keras.Sequential([keras.layers.Dense(2)])
    ways = (None, lambda x: x / 2, lambda x: x**2, lambda x: x**3)
    encoders = [Encoder.from_keras(network, 4, preprocess) for preprocess in ways]
    assert len({encoder.fingerprint() for encoder in encoders}) == len(ways)
    with pytest.raises(InputError, match="cannot keep the encoder's preprocess"):
        sat.train(shapes, tmp_path, encoder=encoders[-1])


def test_a_network_that_gives_no_grid_is_refused():
    with pytest.raises(InputError, match="one feature map"):
        Encoder.from_keras(keras.layers.GlobalAveragePooling2D(), 8)


def test_only_the_encoders_that_need_keras_hub_ask_for_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "keras_hub", None)
    assert load_encoder(JOINED, write_weights(tmp_path)).encode([small_photo()]).any()
    for name in "resnet50", "hf://some/model":
        with pytest.raises(InputError, match=f"{name} needs keras-hub.*`keras-hub` extra"):
            load_encoder(name)
