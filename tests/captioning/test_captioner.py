"""`Captioner`, and the run folder that it is saved in."""

import json
import shutil

import keras
import numpy as np
import pytest

import show_attend_tell as sat
from show_attend_tell import Captioner, InputError
from tests.helpers.models import VARIANTS, tiny_captioner, tiny_model
from tests.helpers.photos import encoded, small_photo, stored_turned


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS)
def test_every_kind_is_saved_loaded_explained_and_plotted(variant, tmp_path):
    original = tiny_captioner(**VARIANTS[variant])
    original.save(tmp_path)
    loaded = Captioner.load(tmp_path)
    [before], [after] = (c.caption([small_photo()], max_length=3) for c in (original, loaded))
    assert (after.text, after.score) == (before.text, before.score)
    assert after.alphas.shape == (len(after.words), 14, 14)
    np.testing.assert_allclose(after.alphas.sum((1, 2)), 1, atol=1e-5)
    assert (after.alphas.max((1, 2)) == 1).all() == (variant == "hard")

    explained = loaded.explain(small_photo(), after.text)
    np.testing.assert_allclose(explained.alphas, after.alphas, atol=1e-3)
    np.testing.assert_allclose(explained.probabilities, after.probabilities, rtol=1e-3)
    figure = after.plot(tmp_path / "plot.png", heads=True)
    panels = sum(bool(panel.images) for panel in figure.axes)
    assert panels == 1 + len(after.words) * after.head_alphas.shape[1]
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_other_beams_come_best_first(captioner):
    [best] = captioner.caption(small_photo())
    scores = [best.score] + [other.score for other in best.alternatives]
    assert scores == sorted(set(scores), reverse=True)
    assert len(scores) == 3


def test_parts_that_do_not_fit_are_refused(captioner):
    with pytest.raises(InputError, match="the model has 11 words"):
        Captioner(captioner.encoder, captioner.model, sat.Vocabulary.build(["one"]))
    with pytest.raises(InputError, match=r"takes grids of \(6, 8\)"):
        Captioner(captioner.encoder, tiny_model(), captioner.vocabulary)


def test_local_attention_is_refused_on_a_grid_that_is_no_square_and_no_row():
    network = keras.layers.AveragePooling2D((4, 1))
    with pytest.raises(InputError, match="local attention needs a square grid or a row, not 2×8"):
        tiny_captioner(encoder=sat.Encoder.from_keras(network, 8), attention="local")


def edit(change):
    def damage(folder):
        manifest = json.loads((folder / "run.json").read_text())
        change(manifest)
        (folder / "run.json").write_text(json.dumps(manifest))

    return damage


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (shutil.rmtree, "there is no such folder"),
        (lambda f: (f / "run.json").write_text('{"format_ver'), "not valid JSON"),
        (lambda f: next(f.glob("*.npz")).write_bytes(b"PK"), "does not match the checksum"),
        (lambda f: next(f.glob("*.npz")).unlink(), "npz is missing"),
        (edit(lambda m: m.update(format_version=99)), "newer show-attend-tell"),
        (edit(lambda m: m["vocabulary"].reverse()), "not the one that was trained with"),
        (edit(lambda m: m["model"].update(dim_hidden=3)), "damaged: it has no .* of shape"),
        (edit(lambda m: m["model"].update(attention="odd")), "attention is 'odd'"),
        (edit(lambda m: m["encoder"].update(checksum="0")), "its checksum differs"),
    ],
)
def test_a_damaged_or_newer_run_folder_says_so(damage, message, run, tmp_path):
    folder = shutil.copytree(run, tmp_path / "copy")
    damage(folder)
    with pytest.raises(InputError, match=f"copy.*{message}"):
        Captioner.load(folder)


def test_saving_leaves_a_run_json_of_the_user_s(tmp_path):
    (tmp_path / "run.json").write_text('{"km": 5}')
    with pytest.raises(InputError, match=r"run\.json exists, and is not"):
        tiny_captioner().save(tmp_path)
    assert {x.name: x.read_text() for x in tmp_path.iterdir()} == {"run.json": '{"km": 5}'}


def test_weights_that_are_not_finite_do_not_replace_a_saved_model(tmp_path):
    captioner = tiny_captioner()
    captioner.save(tmp_path)
    captioner.model.lstm.bias.assign(np.nan * captioner.model.lstm.bias)
    with pytest.raises(InputError, match="lstm/bias is not finite"):
        captioner.save(tmp_path)
    with pytest.raises(InputError, match="gives no caption"):
        captioner.caption(small_photo())
    assert np.isfinite(Captioner.load(tmp_path).caption(small_photo())[0].score)


def test_the_log_probability_and_the_confidence_ignore_the_length_penalty(captioner):
    [caption] = captioner.caption(small_photo(), beam_size=99, length_penalty=-2.0, prefix="a red")
    explained = captioner.explain(small_photo(), caption.text)
    tokens = len(caption.words) + 1
    assert caption.log_probability == pytest.approx(caption.score / tokens**2, rel=1e-4)
    assert explained.log_probability == pytest.approx(caption.log_probability, rel=1e-4)
    assert explained.confidence == pytest.approx(caption.confidence, rel=1e-4)
    assert 0 < caption.confidence < 1


def test_explain_names_the_words_that_it_does_not_know(captioner):
    assert captioner.explain(small_photo(), "A Zebra, a red zebra").unknown_words == ("zebra",)


def test_boxes_are_in_the_upright_photo_s_pixels():
    stored, exif = stored_turned(small_photo().resize((1400, 700)), 6)
    [caption] = tiny_captioner(attention="hard").caption(encoded(stored, "JPEG", exif=exif))
    assert (caption.size, len(caption.boxes)) == ((1400, 700), len(caption.words))
    for box, alpha in zip(caption.boxes, caption.alphas, strict=True):
        [row], [column] = np.nonzero(alpha)
        assert box.tolist() == [100 * column, 50 * row, 100 * column + 100, 50 * row + 50]


def test_a_keras_file_is_told_what_it_lacks(captioner, tmp_path):
    captioner.model.save(tmp_path / "decoder.keras")
    with pytest.raises(InputError, match=r"decoder\.keras .*load_model.*Captioner\(encoder, model"):
        Captioner.load(tmp_path / "decoder.keras")
