"""What was stored in each format keeps opening."""

import shutil

import keras
import numpy as np
import pytest

from show_attend_tell import Captioner, load_dataset, sample_photos, train
from show_attend_tell.datasets.shapes import make_shapes
from show_attend_tell.training import checkpoints
from show_attend_tell.training.presets import resolve
from show_attend_tell.training.run import train_or_resume
from tests.helpers import FIXTURES, own_parts
from tests.helpers.docs import DotGRU
from tests.helpers.marks import first_is_quick
from tests.helpers.models import assert_close


@pytest.mark.slow
def test_format_1_captions_and_resumes_from_its_cache(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(FIXTURES / "format_1", tmp_path / "copy"))
    monkeypatch.setenv("SAT_CACHE_DIR", "cache")
    score = Captioner.load("run").explain("photos/val-0.png", "a").score
    assert score == pytest.approx(-4.741, abs=1e-3)
    status, _, err = cli("train", "photos", "--config", "config.json", "--out", "run")
    assert (status, "Resuming from step 3 " in err, "Encoding" in err) == (0, True, False)


@pytest.fixture
def release_1(tmp_path, monkeypatch):
    """What the first release's code computed from the files that it made."""
    monkeypatch.chdir(shutil.copytree(FIXTURES / "release_1", tmp_path / "copy"))
    monkeypatch.setenv("SAT_CACHE_DIR", "cache")
    return np.load("expected.npz")


def score_of(captioner):
    return captioner.explain("photos/val-0.png", "a red circle").score


@pytest.mark.parametrize("name", ["soft", "hard", "multi-head-sets"])
def test_a_keras_file_gives_the_same_results(name, release_1):
    model, features = keras.models.load_model(f"{name}.keras"), release_1["features"]
    out = model.generate(features, 2, release_1[f"{name}/tokens"].shape[1])
    loss = model.caption_loss(features, release_1["captions"], training=False)
    expected = [release_1[f"{name}/{x}"] for x in ("tokens", "scores", "loss")]
    assert_close([out.tokens, out.scores, loss], expected)


def test_a_keras_file_s_optimiser_goes_on_as_it_would_have(release_1):
    batch, model = (
        (release_1["features"], release_1["captions"]),
        keras.models.load_model("soft.keras"),
    )
    losses = model.fit(*batch, epochs=3, shuffle=False, verbose=0).history["loss"]
    assert_close(
        np.array(losses)[-release_1["soft/next_loss"].size :].squeeze(), release_1["soft/next_loss"]
    )


def test_a_run_folder_gives_the_same_results(release_1):
    [caption] = Captioner.load("finished").caption("photos/val-0.png")
    assert_close(caption.score, release_1["finished/score"])


@pytest.mark.parametrize("run", first_is_quick(["stopped", "fine-tuning", "self-critical"]))
def test_a_stopped_run_resumes_from_its_cache_to_the_same_model(run, release_1, cli):
    status, _, err = cli("train", "photos", "--config", f"{run}.json", "--out", run)
    assert (status, "Resuming from step 4 " in err, "Encoding" in err) == (0, True, False)
    if run != "self-critical":  # which draws its samples from another stream
        assert_close(score_of(Captioner.load(run)), release_1[f"{run}/score"])


def test_a_run_keeps_the_preset_that_it_began_with(tmp_path):
    data = make_shapes({"train": 4, "val": 2})
    small = {"encoder": "pixels", "naming": False, "attention_channels": None}
    began = resolve("named", small, {"self_critical_epochs": 3, "length_penalty": 1.4})
    checkpoints.write_record(tmp_path, began, data.fingerprint(), finished=True)
    assert train_or_resume(data, tmp_path, "named", small) is None  # the very same run


@pytest.fixture
def release_2(tmp_path, monkeypatch):
    """The same for the second release."""
    monkeypatch.chdir(shutil.copytree(FIXTURES / "release_2", tmp_path / "copy"))
    shutil.copytree(FIXTURES / "release_1" / "photos", "photos")
    return np.load("expected.npz")


@pytest.mark.parametrize("name", ["grounded", "own-parts", "overriding"])
def test_a_keras_file_of_release_2_searches_and_trains_as_it_did(name, release_2):
    model = keras.models.load_model(f"{name}.keras")
    batch = release_2["features"], release_2["captions"]
    out = model.generate(batch[0], 2, 5)
    model.train_on_batch(*batch)
    expected = [release_2[f"{name}/{x}"] for x in ("tokens", "scores", "loss")]
    assert_close([out.tokens, out.scores, model.caption_loss(*batch, training=False)], expected)


@pytest.mark.parametrize("run", first_is_quick(["hard", "own"]))
def test_a_stopped_run_of_release_2_resumes_to_the_same_model(run, release_2, capsys):
    settings = {"preset": "shapes", "dropout": 0.0, "epochs": 2, "batch_size": 2, "max_length": 5}
    settings |= dict.fromkeys(["dim_embed", "dim_hidden", "dim_attention"], 4)
    if run == "hard":
        settings |= {"attention": "hard", "grounding": 0.5, "grid_dropout": 0.1}
    else:
        settings |= {"attention": own_parts.Covering(), "cell": keras.layers.GRUCell(4)}
        settings["model_class"] = own_parts.Overriding
    trained = train(load_dataset("photos"), run, **settings)
    assert "Resuming from step 4 " in capsys.readouterr().err
    assert_close(score_of(trained), release_2[f"{run}/score"])


def test_the_coco_model_gives_the_captions_of_release_2():
    """`tests/captioning/test_bundled.py` has the same for `flickr8k`."""
    expected = {
        "a woman is wearing a hat and a helmet": -1.3315,
        "a man standing in a field holding a cell phone": -0.6471,
        "a cat sitting on top of a bed": -0.7265,
        "a cup of coffee on a red plate": -0.7637,
    }
    captions = Captioner.load("coco").caption(sample_photos())
    assert {c.text: c.score for c in captions} == pytest.approx(expected, abs=1e-3)


DECODERS = ["show-attend-tell", "adaptive", "up-down", "transformer", "own"]


@pytest.fixture
def release_3(tmp_path, monkeypatch):
    """The same for the third release."""
    monkeypatch.chdir(shutil.copytree(FIXTURES / "release_3", tmp_path / "copy"))
    monkeypatch.setenv("SAT_CACHE_DIR", "cache")
    return np.load("expected.npz")


@pytest.mark.parametrize("name", first_is_quick(DECODERS))
def test_a_keras_file_of_release_3_searches_and_trains_as_it_did(name, release_3):
    model = keras.models.load_model(f"{name}.keras")
    batch = release_3["features"], release_3["captions"]
    out = model.generate(batch[0], 2, 5)
    model.train_on_batch(*batch)
    expected = [release_3[f"{name}/{x}"] for x in ("tokens", "scores", "loss")]
    assert_close([out.tokens, out.scores, model.caption_loss(*batch, training=False)], expected)


@pytest.mark.parametrize("name", first_is_quick(DECODERS))
def test_a_run_folder_of_release_3_gives_the_same_results(name, release_3):
    captioner = Captioner.load(name)
    assert isinstance(captioner.model.decoder, DotGRU) == (name == "own")
    said, [written] = (
        captioner.explain("photos/0.png", "a red circle"),
        captioner.caption("photos/0.png"),
    )
    expected = [release_3[f"{name}/{x}"] for x in ("explained", "alphas", "caption")]
    assert_close([said.score, said.alphas[0], written.score], expected)


@pytest.mark.parametrize("run", first_is_quick(["fine-tuning", "stopped", "stopped-transformer"]))
def test_a_stopped_run_of_release_3_resumes_from_its_cache_to_the_same_model(run, release_3, cli):
    status, _, err = cli("train", "photos", "--config", f"{run}.json", "--out", run)
    assert (status, "Resuming from step 4 " in err, "Encoding" in err) == (0, True, False)
    score = Captioner.load(run).explain("photos/0.png", "a red circle").score
    # That release sorted the transformer's captions by length, so its dropout fell on other rows.
    assert_close(score, release_3[f"{run}/score"], 5e-4 if "transformer" in run else 1e-4)
