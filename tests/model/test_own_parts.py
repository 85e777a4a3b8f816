"""Users' layers and losses."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell import CaptionGenerator, InputError, Vocabulary
from show_attend_tell.layers.added_losses import regularizers
from show_attend_tell.model.teacher_forcing import explained
from show_attend_tell.training import SelfCritical, make_step
from tests.helpers import own_parts as own
from tests.helpers.marks import first_is_quick
from tests.helpers.models import D, L, V, assert_close, tiny_batch, tiny_model, trained_gradients

PARTS = {
    "nonlinear": lambda **dtype: {"attention": own.Squashed(**dtype)},
    "subclass": lambda **dtype: {"attention": own.Reweighted(**dtype)},
    "coverage": lambda **dtype: {"attention": own.Covering(decay=0.1, **dtype)},
    "gru": lambda **dtype: {"cell": keras.layers.GRUCell(10, **dtype)},
    "stacked": lambda **dtype: {"cell": own.stacked_grus(**dtype)},
    "selector": lambda **dtype: {"selector": own.Peeking(**dtype)},
    "stock": lambda **_: {"attention_channels": 3, "grounding": 0.5},
}


@pytest.mark.parametrize("name", first_is_quick(PARTS))
def test_finite_differences_confirm_every_gradient(name):
    model = tiny_model(dtype="float64", dim_attention=5, **PARTS[name](dtype="float64"))
    batch, random, step = tiny_batch(photos=2, steps=4), np.random.default_rng(0), 1e-3
    gradients = trained_gradients(model, lambda optimizer: make_step(model, optimizer)(*batch))
    loss = tf.function(lambda: model.caption_loss(*batch) + regularizers(model), autograph=False)
    for weight, gradient in zip(model.trainable_weights, gradients, strict=True):
        values = weight.numpy()
        for direction in (gradient + 1e-12, random.normal(size=values.shape)):
            direction, ends = direction / np.linalg.norm(direction), []
            for sign in (1, -1):
                weight.assign(values + sign * step * direction)
                ends.append(float(loss()))
            slope = (ends[0] - ends[1]) / (2 * step)
            assert np.sum(gradient * direction) == pytest.approx(slope, 0.01, 3e-3), weight.path
        weight.assign(values)
    assert np.mean([np.linalg.norm(gradient) > 0.03 for gradient in gradients]) > 0.7


def test_own_parts_fit_search_explain_and_survive_a_keras_file(tmp_path):
    parts = {"attention": own.Covering(), "selector": own.Peeking()}
    model = tiny_model(sharpen=2, cell=own.stacked_grus(dropout=0.2), **parts)
    features, captions = tiny_batch()
    model.compile(keras.optimizers.Adam(0.03))
    losses = model.fit(features, captions, epochs=8, verbose=0).history["loss"]
    assert losses[-1] < 0.9 * losses[0]

    out = model.generate(features, beam_size=3, max_length=5)
    said = tf.pad(out.tokens, [(0, 0), (1, 0)], constant_values=1)
    assert_close(explained(model, features, said), [out.log_probs, out.head_alphas, out.betas])

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert_close(loaded(features, captions), model(features, captions), 1e-6)


def test_coverage_is_the_sum_of_the_earlier_alphas():
    seen = []

    class Recording(own.Covering):
        def call(self, features, features_proj, h, coverage):
            context, alpha = super().call(features, features_proj, h, coverage)
            seen.append((coverage, alpha))
            return context, alpha

    model = tiny_model(attention=Recording())
    seen.clear()
    model.caption_loss(*tiny_batch())
    coverages, alphas = np.swapaxes(seen, 0, 1)
    assert_close(coverages, np.cumsum(alphas, axis=0) - alphas)


class Counting(own.Squashed):
    """It counts the rows that it is given."""

    def __init__(self, **options):
        super().__init__(**options)
        self.rows = self.add_weight(shape=(), initializer="zeros", trainable=False)

    def call(self, features, features_proj, h):
        self.rows.assign_add(tf.cast(tf.shape(h)[0], tf.float32))
        return super().call(features, features_proj, h)


class Normed(own.Peeking):
    def __init__(self, **options):
        super().__init__(**options)
        self.norm = keras.layers.BatchNormalization()

    def call(self, context, h, training=False):
        return super().call(self.norm(context, training=training), h)


@pytest.mark.parametrize(
    ("more", "skips"),
    [
        (dict, True),
        (lambda: {"cell": keras.layers.GRUCell(10, dropout=0.2)}, False),
        (lambda: {"selector": own.Taxed()}, False),
        (lambda: {"selector": Normed()}, False),
    ],
    ids=["independent rows", "dropout masks", "add_loss", "batch statistics"],
)
def test_a_caption_that_has_ended_leaves_the_batch_unless_a_layer_would_notice(more, skips):
    model, (features, captions) = tiny_model(attention=Counting(), **more()), tiny_batch()
    counter, targets = model.attention_layer.rows, captions[..., 1:]
    counter.assign(0)
    eager = model.descend(None, features, captions)["loss"]
    assert int(counter) == targets.size
    counter.assign(0)
    assert_close(make_step(model, None)(features, captions)["loss"], eager)
    assert int(counter) == (np.count_nonzero(targets) if skips else targets.size)


EXTRAS = {
    "regulariser": (
        lambda: tiny_model(attention=own.Covering(decay=9.0)),
        lambda model: model.attention_layer.score.kernel,
        lambda w: 18 * w,
    ),
    "add_loss": (
        lambda: tiny_model(selector=own.Taxed()),
        lambda model: model.selector_layer.b,
        lambda w: 3 + 0 * w,
    ),
    "override": (
        lambda: tiny_model(kind=own.Shrinking),
        lambda model: model.word_embedding.w,
        lambda w: 100 * w,
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", EXTRAS)
def test_an_added_loss_counts_wherever_a_model_is_trained_or_evaluated(name, shapes):
    make, weight_of, expected = EXTRAS[name]
    model, batch = make(), tiny_batch()
    [place] = (i for i, w in enumerate(model.trainable_weights) if w is weight_of(model))
    with tf.GradientTape() as tape:
        stock_loss = CaptionGenerator.caption_loss(model, *batch)
    stock = tf.convert_to_tensor(tape.gradient(stock_loss, weight_of(model)))
    wanted = expected(weight_of(model).numpy())

    def fit(optimizer):
        model.compile(optimizer)
        model.fit(*batch, verbose=0, shuffle=False)

    for train in (fit, lambda optimizer: make_step(model, optimizer)(*batch)):
        assert_close(trained_gradients(model, train)[place] - stock, wanted, 1e-3)

    logs = model.evaluate(*batch, verbose=0, return_dict=True)
    assert logs["loss"] > logs["cross_entropy"] + logs["penalty"] + 1
    assert float(make_step(model, None)(*batch)["loss"]) == pytest.approx(logs["loss"], rel=1e-5)

    # Where every sample earns the same, nothing else has a gradient.
    trainer = SelfCritical(model, shapes["train"], Vocabulary.build(["a"]), max_length=4)
    trainer.rewards = lambda samples, _: np.ones(samples.shape[:2], "float32")
    gradients = trained_gradients(model, lambda optimizer: make_step(trainer, optimizer)(*batch))
    assert_close(gradients[place], wanted, 1e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"attention": own.Squashed}, "must be a layer that you have made"),
        ({"cell": keras.layers.GRU(4)}, "must be an RNN cell"),
        ({"cell": keras.layers.GRUCell(4), "dim_hidden": 5}, "your layer's output is 4 wide"),
    ],
)
def test_a_part_that_cannot_work_is_named(options, message):
    with pytest.raises(InputError, match=message):
        CaptionGenerator(V, (L, D), **options)


def test_an_attention_that_returns_the_wrong_shapes_is_named():
    class Swapped(own.Squashed):
        def call(self, features, features_proj, h):
            return super().call(features, features_proj, h)[::-1]

    with pytest.raises(InputError, match=rf"Swapped must return a context \(N, {D}\)"):
        tiny_model(attention=Swapped())
