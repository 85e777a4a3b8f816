"""SigLIP 2 and DINOv2: against their makers' code, joined, fine-tuned, and in their fast forms."""

import importlib
import json
import os
import shutil

import numpy as np
import pytest

import show_attend_tell as sat
from show_attend_tell import InputError, load_encoder
from show_attend_tell.encoders import dinov2, downloads, int8
from show_attend_tell.encoders.features.cache import FeatureCache
from tests.helpers import FIXTURES
from tests.helpers.models import assert_close, tiny_captioner
from tests.helpers.photos import small_photo
from tests.helpers.runs import start_cli
from tests.helpers.transformers import JOINED, WIDTH, write_weights

PHOTOS = [small_photo(index) for index in range(3)]


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return write_weights(tmp_path_factory.mktemp("weights"))


@pytest.fixture(scope="module")
def joined(weights):
    return load_encoder(JOINED, weights)


@pytest.mark.slow
def test_the_real_weights_give_the_grids_of_transformers(coco):
    expected = np.load(FIXTURES / "transformers_grids.npy")
    grids = coco.encoder.encode(sat.sample_photos()[2:])[:, ::13, ::16]
    np.testing.assert_allclose(grids, expected, rtol=2e-3, atol=5e-3)


@pytest.mark.slow
def test_dinov2_equals_keras_hub_s_and_takes_its_presets(tmp_path):
    import keras_hub

    downloads.hub_file(dinov2.SOURCE, downloads.WEIGHTS)  # leaves a folder with no config
    folder = downloads.snapshot(dinov2.SOURCE)
    theirs = keras_hub.models.Backbone.from_preset(str(folder), image_shape=(196, 196, 3))
    theirs.save_to_preset(str(tmp_path))
    ours, from_preset = (load_encoder("dinov2-small", path) for path in (None, tmp_path))
    assert ours.checksum == from_preset.checksum
    assert_close(from_preset.encode(PHOTOS[:1]), ours.encode(PHOTOS[:1]), 0)

    # Run folders hold fine-tuned weights by their place among keras-hub's.
    ours.tuned_blocks = 2
    tuned = [weight.numpy() for weight in ours.tuned_weights()]
    assert_close(tuned, [w.numpy() for w in theirs.trainable_weights[-len(tuned) :]], 0)


def test_a_joined_grid_is_its_parts_side_by_side(joined, weights):
    first, second = (load_encoder(name, weights / name) for name in JOINED.split("+"))
    smaller = second.resize(first.resize(np.asarray(PHOTOS[0])))
    parts = first.encode(PHOTOS[:1]), second(smaller[None])
    assert (joined.full_name, joined.dim_feature) == (JOINED, (196, 2 * WIDTH))
    assert_close(joined.encode(PHOTOS[:1]), np.concatenate(parts, axis=-1))


def test_grids_that_differ_cannot_be_joined(tiny_backbone, tmp_path):
    shutil.copytree(tiny_backbone, tmp_path / "vit")
    with pytest.raises(InputError, match="pixels has 14×14, hf://tiny/vit has 4×4"):
        load_encoder("pixels+hf://tiny/vit", tmp_path)


def test_another_model_s_file_is_named(weights):
    with pytest.raises(InputError, match=r"model\.safetensors does not hold SigLIP"):
        load_encoder("siglip2-base", weights / "dinov2-small")


def test_int8_is_close_ignores_its_batch_and_is_cached_apart(joined):
    twin, exact = joined.in_int8(), joined.encode(PHOTOS)
    grids = twin.encode(PHOTOS)
    assert 1e-3 < np.linalg.norm(grids - exact) / np.linalg.norm(exact) < 0.05
    assert FeatureCache(twin).folder != FeatureCache(joined).folder
    assert_close(next(joined.in_int8().encode_each(PHOTOS[2:])), grids[2], 1e-6)
    with pytest.raises(InputError, match="int8 is for SigLIP 2 and DINOv2"):
        load_encoder("pixels").in_int8()


def test_no_two_neighbouring_weights_in_int8_overflow_a_sum_in_16_bits():
    kernel = np.random.default_rng(0).normal(size=(64, 5)).astype("float32") * [1, 1e4, 1e-3, 1, 0]
    whole, scales = int8.in_8_bits(kernel)
    assert 255 * np.abs(whole[::2].astype(int) + whole[1::2]).max() < 2**15
    assert (np.abs(whole * scales - kernel) <= scales / 2).all()


def test_onnx_runtime_is_told_to_send_no_telemetry(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    importlib.reload(int8)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"


@pytest.mark.slow
def test_the_commands_take_int8(weights, photo_folder, cli, tmp_path):
    encoder = "--encoder", JOINED, "--encoder-weights", weights
    sizes = "--dim-embed", 4, "--dim-hidden", 4, "--epochs", 1, "--max-length", 3
    status, _, err = cli(
        "train", photo_folder, "--out", tmp_path / "run", *encoder, *sizes, "--int8"
    )
    assert (status, "-int8-" in err) == (0, True)
    model = "--model", tmp_path / "run", "--json"
    assert "-int8-" in cli("evaluate", photo_folder, *model, "--int8")[2]
    photo = sat.sample_photos()[0]
    exact, quick = (json.loads(cli("caption", photo, *model, *x)[1]) for x in ([], ["--int8"]))
    assert 0 < abs(exact["score"] - quick["score"]) < 0.1


@pytest.mark.slow
def test_each_part_s_last_block_is_fine_tuned_and_comes_back(joined, weights, shapes, tmp_path):
    sizes = {"dim_embed": 4, "dim_hidden": 4, "dim_attention": 4, "epochs": 1, "train_photos": 4}
    sat.train(shapes, tmp_path, encoder=JOINED, encoder_weights=weights, tune_blocks=1, **sizes)
    tuned = sat.Captioner.load(tmp_path).encoder
    for encoder in joined, tuned:
        encoder.build()
    pairs = zip(joined.weights, tuned.weights, strict=True)
    moved = [new.path.split("/")[-2:] for old, new in pairs if (old.numpy() != new.numpy()).any()]
    assert {part for part, _ in moved} == {"block_1", "norm"}
    assert moved.count(["block_1", "expand"]) == 4  # a kernel and a bias in each encoder


@pytest.mark.slow
def test_a_self_contained_run_needs_no_cache_and_no_network(cli, flickr8k, tmp_path):
    assert cli("export", tmp_path / "run", "--format", "run", "--model", "flickr8k")[0] == 0
    moved, photo = (tmp_path / "run").rename(tmp_path / "moved"), sat.sample_photos()[1]
    empty = {name: str(tmp_path / "empty") for name in ("HF_HOME", "HF_HUB_CACHE", "SAT_CACHE_DIR")}
    alone = start_cli("caption", photo, "--model", moved, HF_HUB_OFFLINE="1", **empty)
    assert alone.communicate()[0] == f"{photo}: {flickr8k.caption(photo)[0].text}\n"


def test_a_joined_encoder_goes_into_a_self_contained_run(weights, tmp_path):
    original = tiny_captioner(
        encoder=load_encoder(JOINED, shutil.copytree(weights, tmp_path / "w"))
    )
    original.save(tmp_path / "run", self_contained=True)
    shutil.rmtree(tmp_path / "w")
    loaded = sat.Captioner.load(tmp_path / "run")
    assert loaded.caption(PHOTOS[0])[0].score == original.caption(PHOTOS[0])[0].score
