import csv
import json
from types import SimpleNamespace

import numpy as np
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell.training import before_after, presets
from show_attend_tell.training.presets import resolve
from show_attend_tell.training.run import _settings
from show_attend_tell.training.stages import Run
from show_attend_tell.training.warm_start import inherited_settings, starting_captioner
from tests.helpers import FIXTURES
from tests.helpers.photos import small_photo
from tests.helpers.runs import saved_weights


def grown_captioner(run, captions):
    settings = resolve("fine-tune", inherited_settings(str(run), {}, False), {"init": str(run)})
    return starting_captioner(settings, captions, False, sat.Captioner.load(run))


def test_a_grown_vocabulary_keeps_every_old_word_s_probability(captioner, run):
    grown = grown_captioner(run, ["a green zebra"])
    assert grown.vocabulary.words == (*captioner.vocabulary.words, "green", "zebra")
    before, after = (c.explain(small_photo(), "a red cross") for c in (captioner, grown))
    np.testing.assert_allclose(after.probabilities, before.probabilities, rtol=1e-4)
    green, zebra = grown.model.word_embedding.w.numpy()[-2:]
    assert np.all(green != zebra)


@pytest.mark.parametrize(
    ("photos", "given", "epochs", "patience"),
    [
        (48, {}, 40, 40),  # three batches
        (48, {"patience": 2, "batch_size": 8}, 20, 2),
        (48, {"epochs": 3}, 3, 4),
        (2, {}, 100, 100),
        (6000, {}, 4, 4),
        (6000, {"train_photos": 32}, 60, 60),
    ],
)
def test_a_small_set_gets_more_epochs_unless_they_are_given(photos, given, epochs, patience, run):
    data = sat.CaptionDataset({"train": [sat.Example("a", b"", ("a",))] * photos})
    settings = _settings(data, None, {"init": run, **given}, {}, False)
    assert (settings.epochs, settings.patience) == (epochs, patience)


@pytest.mark.parametrize(
    ("photos", "given", "monitor"),
    [(48, {}, "last"), (48, {"monitor": "cider"}, "cider"), (400, {}, "cross_entropy")],
)
def test_a_few_val_photos_do_not_choose_the_epoch(photos, given, monitor, run):
    data = sat.CaptionDataset({"train": [sat.Example("a", b"", ("a",))] * photos})
    assert _settings(data, None, {"init": run, **given}, {}, False).monitor == monitor


@pytest.mark.parametrize(
    ("named", "may_drop", "is_kept"), [(3, True, True), (2, True, False), (1, False, True)]
)
def test_naming_is_kept_if_it_helps_or_was_asked_for(named, may_drop, is_kept, monkeypatch):
    def scored(captioner, *_):
        scores = SimpleNamespace(summary=lambda: {"cider": named if captioner.naming else 2})
        return SimpleNamespace(captioner=captioner, scores=scores)

    monkeypatch.setattr(before_after, "Evaluation", scored)
    best = before_after.best_way(SimpleNamespace(naming="lexicon"), None, 3, may_drop)
    assert bool(best.captioner.naming) == is_kept


@pytest.mark.slow
def test_with_no_flag_a_small_folder_is_all_used_and_ends_with_before_and_after(
    run, cli, tmp_path, monkeypatch
):
    monkeypatch.setattr(presets, "LEAST_UPDATES", 6)
    out, photos = tmp_path / "run", FIXTURES / "release_3" / "photos"
    status, _, err = cli("train", photos, "--init", run, "--out", out)
    assert (status, json.loads((out / "training.json").read_text())["settings"]["epochs"]) == (0, 6)
    assert "11 photos" in (out / "README.md").read_text("utf-8")  # the twelfth is val
    ending = err[err.index("Before and after") :]
    for side, model in (("before", run), ("after ", out)):
        [caption] = sat.Captioner.load(model).caption(sat.load_dataset(photos)["val"][0].photo)
        assert f"  {side}  {caption.text}\n" in ending
    assert "nothing was changed" in cli("train", photos, "--init", run, "--out", out)[2]


@pytest.mark.slow
def test_init_learns_new_words_and_cannot_change_the_shape(run, shapes, tmp_path):
    with pytest.raises(sat.InputError, match="dim_hidden = 10, which fine-tuning cannot change"):
        sat.train(shapes, tmp_path, init=run, dim_hidden=20)
    tuned = sat.train(shapes, tmp_path, init=run, epochs=8, batch_size=4, learning_rate=0.1)
    assert "triangle" in tuned.vocabulary
    before, after = (
        sum(model.explain(e.photo, e.captions[0]).log_probability for e in shapes["val"])
        for model in (grown_captioner(run, shapes.captions("train")), tuned)
    )
    assert after > 0.75 * before


@pytest.mark.parametrize(
    ("self_critical_epochs", "given", "best"),
    [(0, {}, [1, 2]), (1, {}, [1, 3]), (0, {"monitor": "last"}, [1, 2, 3])],
)
@pytest.mark.slow
def test_init_keeps_the_lowest_cross_entropy_unless_it_goes_on_self_critically(
    run, shapes, tmp_path, monkeypatch, self_critical_epochs, given, best
):
    scores = iter([(5.0, 0.5), (4.0, 0.4), (6.0, 0.6)])
    validate = Run._validate

    def scripted(self):
        cross_entropy, cider = next(scores)
        return validate(self) | {"val_cross_entropy": cross_entropy, "val_cider": cider}

    monkeypatch.setattr(Run, "_validate", scripted)
    epochs = {"epochs": 3 - self_critical_epochs, "self_critical_epochs": self_critical_epochs}
    sat.train(shapes, tmp_path, init=run, **epochs, **given)
    rows = csv.DictReader((tmp_path / "history.csv").read_text().splitlines())
    assert [int(row["epoch"]) for row in rows if row["best"] == "True"] == best


@pytest.mark.slow
def test_only_the_encoder_s_last_blocks_learn_and_more_slowly(shapes, tiny_backbone, tmp_path):
    sizes = {"dim_embed": 6, "dim_hidden": 8, "dim_attention": 4, "batch_size": 22, "epochs": 1}
    one_adam_step = {"schedule": "constant", "learning_rate": 0.01, "weight_decay": 0, **sizes}
    encoder = {"encoder": "hf://tiny/vit", "encoder_weights": tiny_backbone}
    sat.train(shapes, tmp_path, tune_blocks=1, encoder_rate_factor=0.1, **encoder, **one_adam_step)
    published = sat.load_encoder("hf://tiny/vit", tiny_backbone).weights
    tuned = sat.Captioner.load(tmp_path).encoder
    pairs = zip(published, tuned.weights, strict=True)
    moved = {new.path: float(tf.reduce_max(abs(new - old))) for old, new in pairs}
    assert max(moved.values()) == pytest.approx(0.001, rel=0.02)
    assert not any(
        distance for path, distance in moved.items() if "block_1" in path or "patch" in path
    )
    assert sum(name.startswith("encoder/") for name in saved_weights(tmp_path)) < len(moved) / 2
