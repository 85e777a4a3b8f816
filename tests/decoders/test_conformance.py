"""What every decoder must do: the four stock ones, and the one that the docs write."""

import itertools

import keras
import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

import show_attend_tell as sat
from show_attend_tell.decoders import Decoder
from show_attend_tell.model.teacher_forcing import explained
from show_attend_tell.serving.litert_conversion import to_litert
from show_attend_tell.training import make_step
from tests.helpers.docs import DECODER_SOURCE, DotGRU
from tests.helpers.models import D, L, assert_close, tiny_batch, tiny_captioner, tiny_model
from tests.helpers.photos import encoded, small_photo

NAMES = ["show-attend-tell", "adaptive", "up-down", "transformer", "from the docs"]


def options_of(name, dtype=None):
    if name == "from the docs":
        return {"decoder": DotGRU(dtype=dtype), "dtype": dtype}
    # The window is shorter than the captions, so that the cache must slide.
    more = {"num_heads": 2, "window": 3, "block_dropout": 0.0} if name == "transformer" else {}
    return {"decoder": name, "dim_attention": 4, "dtype": dtype, **more}


@pytest.fixture(scope="module", params=NAMES)
def name(request):
    return request.param


@pytest.fixture(scope="module")
def model(name):
    return tiny_model(sharpen=2, **options_of(name))


def test_finite_differences_confirm_the_gradients_and_every_weight_has_one(name):
    model, random, step = tiny_model(**options_of(name, "float64")), np.random.default_rng(0), 1e-3
    batch, weights = tiny_batch(photos=2, per_photo=2, steps=4), model.trainable_weights
    with tf.GradientTape() as tape:
        loss = model.caption_loss(*batch)
    gradients = [np.asarray(tf.convert_to_tensor(g)) for g in tape.gradient(loss, weights)]
    assert min(map(np.linalg.norm, gradients)) > 1e-6

    values = [weight.numpy() for weight in weights]
    # Each weight has a like share of the slope, so that a wrong gradient cannot hide.
    scaled = [g / np.linalg.norm(g) for g in gradients]
    for directions in (
        scaled,
        [random.uniform(0, 2) * x for x in scaled],
        [random.normal(size=x.shape) for x in values],
    ):
        ends = []
        for sign in (1, -1):
            for weight, value, direction in zip(weights, values, directions, strict=True):
                weight.assign(value + sign * step * 0.3 * direction)
            ends.append(float(model.caption_loss(*batch)))
        slope = sum(np.sum(g * 0.3 * x) for g, x in zip(gradients, directions, strict=True))
        assert (ends[0] - ends[1]) / (2 * step) == pytest.approx(slope, rel=2e-3, abs=5e-3)


def test_unroll_equals_a_python_loop_over_step(model):
    random, decoder = np.random.default_rng(0), model.decoder
    features, x = (tf.constant(random.normal(size=s), "float32") for s in [(2, L, D), (2, 5, 6)])
    photo, state = decoder.start(features)
    together = decoder.unroll(photo, x, state)
    for t in range(5):
        step, state = decoder.step(photo, x[:, t], state)
        now = tf.nest.map_structure(lambda y, t=t: y[:, t], together[:2])
        assert_close(now, step[:2])
        assert_close(np.sum(step.alpha, -1), np.ones(step.alpha.shape[:-1]))


def test_a_wide_beam_equals_enumeration(model):
    features = tiny_batch(photos=2)[0]
    words = itertools.product([2, *range(4, model.vocab_size)], repeat=2)
    captions = sorted({(1, a, 0 if a == 2 else b) for a, b in words})
    beams = model.generate(features, beam_size=len(captions), max_length=2).beams
    log_probs, alphas, betas = explained(model, features, np.array([captions] * 2))
    for photo, scores in enumerate(np.sum(log_probs, 1).reshape(2, -1)):
        order = np.argsort(-scores)
        assert beams.tokens[photo].numpy().tolist() == [list(captions[i][1:]) for i in order]
        rows = order + photo * len(captions)
        expected = scores[order], alphas.numpy()[rows], betas.numpy()[rows]
        assert_close([beams.scores[photo], *(x[photo] for x in beams.trace)], expected)


def test_padding_changes_nothing(model, name):
    features, captions = tiny_batch(photos=2)
    expected = model.caption_loss(features, captions, False)
    assert_close(
        model.caption_loss(features, np.pad(captions, [(0, 0), (0, 1), (0, 2)]), False), expected
    )

    longer = tiny_model(sharpen=2, dim_feature=(L + 2, D), **options_of(name))
    padded = np.pad(features, [(0, 0), (0, 2), (0, 0)], constant_values=np.nan)
    masked = padded, np.tile(np.arange(L + 2) < L, (2, 1))
    if name == "from the docs":
        with pytest.raises(ValueError, match=r"DotGRU\.start has no `mask` argument"):
            longer.caption_loss(masked, captions)
    else:
        assert_close(longer.caption_loss(masked, captions, False), expected)


def test_a_keras_file_keeps_it(model, tmp_path):
    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert type(loaded.decoder) is type(model.decoder)
    assert_close(loaded(*tiny_batch()), model(*tiny_batch()), 1e-6)


@pytest.mark.slow
def test_a_step_under_xla_equals_one_without(name):
    compiled, eager, batch = *(tiny_model(**options_of(name)) for _ in range(2)), tiny_batch()
    make_step(compiled, keras.optimizers.SGD(0.1), xla=True)(*batch)
    eager.descend(keras.optimizers.SGD(0.1), *batch)
    assert_close(compiled.get_weights(), eager.get_weights())


@pytest.mark.slow
def test_a_run_folder_and_both_exports_give_the_same_caption(name, tmp_path):
    captioner, photo = tiny_captioner(**options_of(name)), encoded(small_photo(), "PNG")
    captioner.save(tmp_path / "run")
    loaded = sat.Captioner.load(tmp_path / "run")
    exported = tf.saved_model.load(loaded.export(tmp_path / "served"))
    served = exported.explain(tf.constant([photo]))
    expected = captioner.explain(photo, served["caption"][0].numpy().decode())
    assert expected.words
    assert_close(served["alphas"][0, : len(expected.words)], expected.alphas)

    def search(grid):
        return {"tokens": loaded.write(grid)[0].tokens}

    grid = captioner.encoder.encode([photo])
    content = to_litert(search, tf.TensorSpec(grid.shape, name="grid"), "float32")
    tokens = Interpreter(model_content=content).get_signature_runner()(grid=grid)["tokens"]
    assert loaded.vocabulary.decode(tokens[0]) == expected.words


def test_the_docs_decoder_is_short_and_public():
    assert len(DECODER_SOURCE.splitlines()) < 40
    assert "._" not in DECODER_SOURCE
    assert issubclass(DotGRU, Decoder)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decoder": "up-down", "ctx2out": False}, "the decoder up-down has no use for ctx2out"),
        ({"num_blocks": 3}, "the decoder show-attend-tell has no use for num_blocks"),
        ({"decoder": DotGRU(), "dropout": 0.1}, "the decoder DotGRU has no use for dropout"),
        ({"decoder": keras.layers.Dense(3)}, "must be a subclass of sat.Decoder"),
        ({"decoder": DotGRU}, "must be a layer that you have made"),
        ({"decoder": "transformer", "num_heads": 3}, "must be multiples of 3 heads"),
    ],
)
def test_an_option_that_a_decoder_would_ignore_is_refused(options, message):
    with pytest.raises(sat.InputError, match=message):
        sat.CaptionGenerator(11, (L, D), 6, 10, **options)


def test_a_state_that_grows_is_named():
    class Growing(DotGRU):
        def step(self, photo, x, h, training=False):
            step, h = super().step(photo, x, h)
            return step, tf.concat([h, h], axis=1)

    with pytest.raises(sat.InputError, match=r"goes from \[\(1, 10\)\] to \[\(1, 20\)\]"):
        tiny_model(decoder=Growing())
