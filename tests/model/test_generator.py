import keras
import numpy as np
import pytest
import tensorflow as tf

from benchmarks.baseline import Baseline
from show_attend_tell import CaptionGenerator
from show_attend_tell.model.teacher_forcing import explained, scheduled_inputs
from tests.helpers.marks import first_is_quick
from tests.helpers.models import (
    VARIANTS,
    D,
    L,
    V,
    assert_close,
    loss_and_gradients,
    tiny_batch,
    tiny_model,
)


@pytest.mark.parametrize("mode", first_is_quick(["eager", "xla", "tape outside the graph"]))
def test_the_loop_equals_a_line_by_line_port(mode):
    model, (features, captions) = tiny_model(dim_attention=5), tiny_batch()
    one_grid_each = tf.repeat(features, 3, axis=0), tf.constant(captions.reshape(12, -1))
    expected = loss_and_gradients(model, lambda: Baseline(model).loss(*one_grid_each))

    def loss():
        return model.caption_loss(features, captions)

    if mode == "xla":
        compute = tf.function(loss_and_gradients, jit_compile=True, autograph=False)
        actual = compute(model, loss)
    else:
        actual = loss_and_gradients(model, loss if mode == "eager" else tf.function(loss))
    assert_close(actual, expected)


def test_beam_search_equals_the_port_s():
    model, (features, _) = tiny_model(sharpen=3), tiny_batch(photos=6)
    out, baseline = model.generate(features, beam_size=3, max_length=6), Baseline(model)
    for n, grid in enumerate(features):
        score, tokens, alphas = baseline.beam_search(grid, 3, 6)
        assert out.tokens[n].numpy().tolist() == tokens + [0] * (6 - len(tokens))
        assert_close([out.scores[n], out.alphas[n, : len(tokens)]], [score, np.array(alphas)])


def test_padding_counts_in_neither_term():
    model, (features, captions) = tiny_model(), tiny_batch()
    padded = np.pad(captions, [(0, 0), (0, 2), (0, 3)])  # two empty captions, three more steps
    assert_close(
        loss_and_gradients(model, lambda: model.caption_loss(features, padded)),
        loss_and_gradients(model, lambda: model.caption_loss(features, captions)),
    )


def test_label_smoothing_equals_keras_s():
    model, (features, captions) = tiny_model(alpha_c=0.0, label_smoothing=0.2), tiny_batch()
    logits, targets = model(features, captions, training=True), captions[..., 1:]
    each = keras.losses.categorical_crossentropy(np.eye(V)[targets], logits, True, 0.2)
    expected = np.sum(each * (targets != 0)) / 12
    assert float(model.caption_loss(features, captions)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("variant", first_is_quick([*VARIANTS, "bare"]))
def test_saving_search_and_teacher_forcing_agree(variant, tmp_path):
    bare = {"attention": "none", "selector": False, "prev2out": False, "ctx2out": False}
    model = tiny_model(sharpen=3, **VARIANTS.get(variant, {**bare, "set_blocks": "sab"}))
    features, _ = tiny_batch()
    out = model.generate(features, beam_size=2, max_length=5)

    captions = tf.pad(out.tokens, [(0, 0), (1, 0)], constant_values=1)[:, None]
    log_probs, alphas, _ = explained(model, features, captions)
    assert_close([out.scores, out.head_alphas], [np.sum(log_probs, 1), alphas])

    alone = model.generate(features[2:3], beam_size=2, max_length=5)
    assert_close([alone.tokens[0], alone.alphas[0]], [out.tokens[2], out.alphas[2]])

    model.save(tmp_path / "model.keras")
    loaded = keras.models.load_model(tmp_path / "model.keras")
    assert loaded.get_config() == model.get_config()
    assert_close(loaded(features, captions), model(features, captions), 1e-6)


def test_reserved_tokens_are_never_emitted_and_a_caption_need_not_end():
    model = tiny_model()
    model.deep_output.b_out.assign([50, 50, -50, 50] + [0] * (V - 4))
    tokens = model.generate(tiny_batch()[0], beam_size=3, max_length=4).tokens
    assert np.min(tokens) >= 4


def test_scheduled_sampling_feeds_the_model_s_own_words_at_its_rate():
    model = tiny_model(scheduled_sampling=0.3)
    model.deep_output.b_out.assign(50 * np.eye(V)[5])
    captions = tf.constant(np.tile([1, 7, 7, 7, 7, 2, 0, 0], (200, 2, 1)), tf.int32)
    inputs = scheduled_inputs(
        model, model.start(tiny_batch(photos=200)[0]), captions[..., 1:]
    ).numpy()
    assert set(inputs[..., 0].flat) == {1}
    assert set(inputs[..., 1:5].flat) == {5, 7}
    assert np.mean(inputs[..., 1:5] == 5) == pytest.approx(0.3, abs=0.04)


def test_wrong_arguments_are_named():
    with pytest.raises(ValueError, match="attention is 'firm'"):
        CaptionGenerator(V, attention="firm")
    with pytest.raises(ValueError, match=rf"takes \(photos, {L}, {D}\)"):
        tiny_model().generate(np.zeros((1, L, D + 1)))


def test_the_alpha_that_is_reported_made_the_context():
    model, (features, _) = tiny_model(sharpen=3, attention_channels=3, grounding=0.5), tiny_batch()
    grid, _, state = model.start(features)
    step, _ = model.decoder.step(grid, model.embed(tf.ones([4], tf.int32)), state)
    alpha = model.generate(features, max_length=2).alphas[:, 0]
    assert_close(step.seen, np.einsum("nl,nld->nd", alpha, grid.features))
    features[..., :-3] = 0
    assert_close(model.start(features).grid.projected, grid.projected)


def test_blurred_attention_reads_a_gaussian_mean_of_each_place_s_neighbours():
    features = np.random.default_rng(0).normal(size=(2, 9, D))
    sharp, blurred = (
        tiny_model(dim_feature=(9, D), attention_blur=x).start(features).grid for x in (None, 0.8)
    )
    places = np.stack(np.divmod(np.arange(9), 3), axis=1)
    weights = np.exp(-((places[:, None] - places) ** 2).sum(-1) / (2 * 0.8**2))
    assert_close(blurred.projected, weights / weights.sum(1)[:, None] @ sharp.projected.numpy())
    assert_close(blurred.features, sharp.features)
    with pytest.raises(ValueError, match=f"needs a square grid, and L is {L}"):
        tiny_model(attention_blur=0.8)


def test_the_summary_has_each_layer_s_shape_and_parameters(monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    lines = []
    tiny_model(dim_attention=5).summary(print_fn=lambda text, **_: lines.append(text))
    rows = {row.split()[1]: row for row in "\n".join(lines).splitlines() if row.startswith("│")}
    assert f"(None, {L}, 5)" in rows["project_features"]
    assert f" {(6 + D + 10 + 1) * 40:,} " in rows["lstm"]
    assert not any("?" in row or "unbuilt" in row for row in rows.values())
