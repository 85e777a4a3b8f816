"""What Keras's users do works, or is refused with the way to do it."""

import keras
import numpy as np
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell.training import make_step
from tests.helpers import own_parts
from tests.helpers.docs import python_with
from tests.helpers.models import V, assert_close, tiny_batch, tiny_captioner, tiny_model
from tests.helpers.photos import encoded, small_photo

BATCH = tiny_batch()


def reloaded(model, folder):
    model.save(folder / "model.keras")
    return keras.models.load_model(folder / "model.keras")


def test_swapping_a_layer_of_a_finished_model_is_refused():
    model = tiny_model()
    for owner, name in [(model, "word_embedding"), (model, "lstm"), (model.decoder, "lstm")]:
        with pytest.raises(sat.InputError, match=f"{name} cannot be replaced .* embedding=, "):
            setattr(owner, name, keras.layers.Embedding(V, 6))
    for name, value in {"dropout": 0.2, "decoder": "up-down", "grounding": 0.5}.items():
        with pytest.raises(sat.InputError, match=f"{name} is fixed .* give it to the constructor"):
            setattr(model, name, value)


WORDS = {
    "frozen vectors": lambda size: {
        "embedding": keras.layers.Embedding(size, 6, trainable=False),
        "output": keras.layers.Dense(size),
    },
    "tied": lambda size: {"tie_weights": True},
    "tied to one's own": lambda size: {
        "embedding": keras.layers.Embedding(size, 6),
        "tie_weights": True,
        "decoder": "up-down",
    },
}


@pytest.mark.parametrize("name", WORDS)
def test_word_layers_train_and_come_back(name, tmp_path):
    captioner = tiny_captioner(**WORDS[name](V))
    model, batch = captioner.model, (captioner.encoder.encode([small_photo()]), BATCH[1][:1])
    before = model.word_embedding.get_weights()[0]
    model.descend(keras.optimizers.SGD(0.1), *batch)
    # Only through a tied head does a word that was never read learn.
    assert np.any(model.word_embedding.get_weights()[0][3] != before[3]) == name.startswith("tied")
    assert sum(
        V in weight.shape and weight.ndim == 2 for weight in model.weights
    ) == 2 - name.startswith("tied")
    captioner.save(tmp_path)
    for loaded in (reloaded(model, tmp_path), sat.Captioner.load(tmp_path).model):
        assert_close(loaded(*batch), model(*batch), 1e-6)
        assert loaded.word_embedding.trainable == model.word_embedding.trainable


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"embedding": keras.layers.Embedding(V - 1, 6)},
            f"the embedding has fewer than {V} words",
        ),
        (
            {"embedding": keras.layers.Embedding(V, 7)},
            "dim_embed is 6, but your layer's output is 7",
        ),
        ({"output": keras.layers.Dense(5)}, f"the word head gives 5 logits for {V} words"),
        ({"output": keras.layers.Dense(V), "tie_weights": True}, "leave it or `output` out"),
        (
            {"scheduled_sampling": keras.optimizers.schedules.CosineDecay(0.5, 9)},
            "set it in a callback",
        ),
    ],
)
def test_an_option_that_cannot_work_is_named(options, message):
    with pytest.raises(sat.InputError, match=message):
        tiny_model(**options)


def test_an_option_that_a_callback_sets_takes_effect():
    class Sampling(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            self.model.scheduled_sampling = float(epoch == 2)

    model = tiny_model(sharpen=2)
    model.compile(keras.optimizers.SGD(0.0))
    history = model.fit(*BATCH, epochs=3, shuffle=False, verbose=0, callbacks=[Sampling()]).history
    first, second, sampled = history["cross_entropy"]
    assert first == pytest.approx(second)
    assert sampled != pytest.approx(first, rel=1e-3)


def test_an_option_that_is_set_between_steps_takes_effect():
    model = tiny_model()
    step = make_step(model, None)
    before = step(*BATCH)
    model.alpha_c = 3
    assert_close(step(*BATCH)["loss"], before["loss"] + 2 * before["penalty"])
    with pytest.raises(sat.InputError, match="alpha_c is -1"):
        model.alpha_c = -1


def test_frozen_layers_stay_frozen_and_the_optimiser_goes_on(tmp_path):
    model = tiny_model()
    model.word_embedding.trainable = model.batch_norm.trainable = False
    model.deep_output.b_out.trainable = False
    model.compile(keras.optimizers.Adam(0.1), run_eagerly=True)
    model.train_on_batch(*BATCH)
    loaded = reloaded(model, tmp_path)
    assert (
        len(loaded.trainable_weights)
        == len(model.trainable_weights)
        == len(tiny_model().trainable_weights) - 4
    )
    for each in (model, loaded):
        each.train_on_batch(*BATCH)
    assert_close(loaded.get_weights(), model.get_weights(), 1e-6)
    model.trainable = False
    model.compile("sgd")
    assert not reloaded(model, tmp_path).trainable_weights


def test_what_would_be_ignored_is_refused_with_the_way_to_do_it(tmp_path):
    model = tiny_model()
    with pytest.raises(sat.InputError, match=r"leave `loss` out.* override loss_of\(\)"):
        model.compile("adam", loss="sparse_categorical_crossentropy")
    model.compile("adam")
    with pytest.raises(sat.InputError, match="give sample_weight in place of class_weight"):
        model.fit(*BATCH, class_weight={1: 2.0})
    with pytest.raises(sat.InputError, match=r"use sat\.Captioner\(.*\)\.export\(folder\)"):
        model.export(tmp_path)


def test_a_sample_weight_counts_a_caption_that_many_times():
    model, (features, captions) = tiny_model(), BATCH
    each = [
        [float(model.caption_loss(f[None], c[None], False)) for c in row]
        for f, row in zip(*BATCH, strict=True)
    ]
    weights = np.random.default_rng(0).uniform(0, 3, (4, 3))
    model.compile("sgd", run_eagerly=True)
    for given in (weights, weights[:, 0]):
        loss = model.evaluate(features, captions, sample_weight=given, verbose=0, return_dict=True)[
            "loss"
        ]
        assert loss == pytest.approx(np.mean(each * given.reshape(4, -1)), rel=1e-5)
    before = [weight.numpy() for weight in model.trainable_weights]
    model.fit(features, captions, sample_weight=0 * weights, verbose=0)
    assert_close([weight.numpy() for weight in model.trainable_weights], before, 0)

    with pytest.raises(ValueError, match="must be one for each photo or caption"):
        model.caption_loss(features, captions, sample_weight=np.ones((4, 5)))
    with pytest.raises(ValueError, match="your caption_loss has no `sample_weight`"):
        tiny_model(kind=own_parts.Shrinking).test_step((features, captions, weights))


@pytest.mark.slow
def test_the_docs_route_from_a_data_set_of_jpegs_and_strings():
    jpegs = [encoded(small_photo(i), "JPEG") for i in range(2)]
    pairs = tf.data.Dataset.from_tensor_slices((jpegs, ["An astronaut.", "A man with a camera"]))
    program = python_with("own-parts.md", "padded_batch").replace("dinov2-small", "pixels")
    names = {"sat": sat, "tf": tf, "np": np, "pairs": pairs}
    exec(program.replace("256", "8").replace("512", "8, dropout=0.0"), names)
    losses = names["model"].history.history["cross_entropy"]
    assert losses[-1] < losses[0]
