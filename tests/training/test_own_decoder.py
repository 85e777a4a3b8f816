"""`sat.train` with the decoder that the docs write, and with Keras's callbacks."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell.datasets.shapes import make_shapes
from tests.helpers.docs import DotGRU
from tests.helpers.models import assert_close, tiny_batch, tiny_model
from tests.helpers.runs import saved_weights

DATA = make_shapes({"train": 12, "val": 3})
TINY = {"dim_embed": 6, "dim_hidden": 8, "batch_size": 4, "max_length": 6, "checkpoint_seconds": 0}


def train(out, *callbacks):
    return sat.train(DATA, out, decoder=DotGRU(), callbacks=callbacks, epochs=3, **TINY)


class Recording(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.events, self.logs = [], []

    def on_train_begin(self, logs=None):
        self.events.append("begin")

    def on_epoch_begin(self, epoch, logs=None):
        self.events.append(f"epoch {epoch}")

    def on_train_batch_end(self, batch, logs=None):
        self.events.append((batch, int(self.model.optimizer.iterations)))

    def on_epoch_end(self, epoch, logs=None):
        self.logs.append(logs)

    def on_train_end(self, logs=None):
        self.events.append("end")


@pytest.fixture(scope="module")
def left_alone(tmp_path_factory):
    folder, recording = tmp_path_factory.mktemp("decoder"), Recording()
    return folder, train(folder, recording), recording


def test_it_learns_and_a_callback_hears_of_every_step_and_score(left_alone):
    folder, _, recording = left_alone
    epochs = [[f"epoch {e}", *((b, 3 * e + b + 1) for b in range(3))] for e in range(3)]
    assert recording.events == ["begin", *(event for epoch in epochs for event in epoch), "end"]
    history = np.genfromtxt(folder / "history.csv", delimiter=",", names=True)
    for name in ("cross_entropy", "val_cross_entropy", "val_cider"):
        assert [logs[name] for logs in recording.logs] == pytest.approx(history[name].tolist())
    assert history["cross_entropy"][-1] < history["cross_entropy"][0]


def test_it_resumes_to_the_same_weights(left_alone, tmp_path, capsys):
    class Interrupting(keras.callbacks.Callback):
        def on_train_batch_begin(self, batch, logs=None):
            if self.model.optimizer.iterations == 4:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, Interrupting())
    train(tmp_path)
    assert "Resuming from step 4 " in capsys.readouterr().err
    np.testing.assert_equal(saved_weights(tmp_path), saved_weights(left_alone[0]))


def test_its_run_folder_draws_its_attention_and_exports(left_alone, tmp_path):
    folder, trained, _ = left_alone
    loaded, photo = sat.Captioner.load(folder), sat.sample_photos()[0]
    [caption], [expected] = loaded.caption(photo), trained.caption(photo)
    assert isinstance(loaded.model.decoder, DotGRU)
    assert caption.words == expected.words != []
    np.testing.assert_allclose(caption.alphas.sum((1, 2)), 1, rtol=1e-5)
    panels = [panel for panel in caption.plot(tmp_path / "attention.png").axes if panel.images]
    assert len(panels) >= len(caption.words)
    assert (tmp_path / "attention.png").read_bytes().startswith(b"\x89PNG")

    served = tf.saved_model.load(loaded.export(tmp_path / "served"))
    out = served.serving_default(tf.constant([photo.read_bytes()]))
    assert out["caption"].numpy().tolist() == [caption.text.encode()]


@keras.saving.register_keras_serializable("student")
class Scaled(DotGRU):
    """It has a weight of its own, and layers that are told no precision."""

    def __init__(self, **options):
        super().__init__(**options)
        self.early = keras.layers.Dense(6)

    def build(self, features_shape, word_shape):
        super().build(features_shape, word_shape)
        self.late, self.scale = keras.layers.Dense(6), self.add_weight((6,), "ones")

    def step(self, photo, x, h, training=False):
        return super().step(photo, x * self.scale + self.early(x) + self.late(x), h)


def test_in_mixed_precision_it_fits_and_comes_back_under_any_policy(tmp_path):
    keras.config.set_dtype_policy("mixed_bfloat16")
    try:
        model, batch = tiny_model(decoder=Scaled()), tiny_batch()
        before = model.decoder.scale.numpy()
        model.compile("sgd")
        model.fit(*batch, verbose=0)
        model.save(tmp_path / "model.keras")
        loaded = [keras.models.load_model(tmp_path / "model.keras")]
    finally:
        keras.config.set_dtype_policy("float32")
    assert np.all(model.decoder.scale.numpy() != before)
    for each in (*loaded, keras.models.load_model(tmp_path / "model.keras")):
        assert each.decoder.compute_dtype == "bfloat16"
        assert_close(each(*batch), model(*batch), 1e-6)


@pytest.mark.slow
def test_a_run_trains_it_in_mixed_precision(tmp_path):
    trained = sat.train(
        DATA, tmp_path, decoder=Scaled(), precision="mixed_float16", epochs=1, **TINY
    )
    assert trained.model.decoder.compute_dtype == "float16"
    scores = (
        x.explain(DATA["val"][0].photo, "a cross").score
        for x in (trained, sat.Captioner.load(tmp_path))
    )
    assert next(scores) == pytest.approx(next(scores), rel=0.01)


@pytest.mark.slow
def test_a_callback_changes_an_option_and_stops_the_run(tmp_path):
    class Meddling(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            self.model.alpha_c = 2.0 * epoch

        def on_epoch_end(self, epoch, logs=None):
            self.model.stop_training = epoch == 1

    train(tmp_path, Meddling())
    history = np.genfromtxt(tmp_path / "history.csv", delimiter=",", names=True)
    weights = (history["loss"] - history["cross_entropy"]) / history["penalty"]
    assert weights.tolist() == pytest.approx([0, 2], abs=1e-4)


@pytest.mark.parametrize(("name", "text"), [("history.csv", "year,event\n"), ("run.json", "{}")])
def test_a_folder_with_a_file_of_the_user_s_under_our_name_is_refused(name, text, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(sat.InputError, match=f"{name} exists, and is not"):
        train(tmp_path)
    assert {x.name: x.read_text() for x in tmp_path.iterdir()} == {name: text}
