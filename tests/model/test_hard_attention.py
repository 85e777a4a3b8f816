"""The REINFORCE estimator, on a model small enough to enumerate every attention path."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell.layers.hard_attention import HardAttention, choose
from show_attend_tell.layers.words import Draw
from tests.helpers.models import D, assert_close, loss_and_gradients, tiny_batch, tiny_model

L, T = 3, 2
PATHS = list(itertools.product(range(L), repeat=T))
FEATURES = np.random.default_rng(0).normal(size=(1, L, D)).astype("float32")
CAPTION = [1, 6, 2]
EXACT = {"lambda_r": 1.0, "lambda_e": 0.0, "sample_probability": 1.0, "reward": "caption"}


def hard_model(**options):
    return tiny_model(dim_feature=(L, D), sharpen=2, attention="hard", **{**EXACT, **options})


def follow_path(model, path):
    """p(s|a), log p(y|s,a) and H[s], straight from the equations."""
    grid, _, state = model.start(FEATURES, training=True)
    (h, memory, _), p_path, log_likelihood, entropy = state, 1.0, 0.0, 0.0
    for location, word, target in zip(path, CAPTION, CAPTION[1:], strict=False):
        alpha = model.attention_layer.alpha(grid.projected, h)[0]
        z, _ = model.selector_layer(grid.features[:, location], h)
        x = model.word_embedding(tf.constant([word]))
        h, memory = model.lstm(tf.concat([x, z], 1), memory)
        log_likelihood += tf.nn.log_softmax(model.deep_output(x, z, h))[0, target]
        p_path *= alpha[location]
        entropy -= tf.reduce_sum(alpha * tf.math.log(alpha))
    return p_path, log_likelihood, entropy


def estimate(model, path, baseline, monkeypatch):
    """The training gradient, had this path been drawn."""
    forced = Draw(1e6 * tf.one_hot(path, L)[:, None], tf.ones([T, 1], tf.bool))
    monkeypatch.setattr(HardAttention, "training_draws", lambda *_: forced)
    model.attention_layer.baseline.assign(baseline)
    return loss_and_gradients(model, lambda: model.caption_loss(FEATURES, np.array([CAPTION])))[1]


def test_the_estimator_is_unbiased_and_the_baseline_lowers_its_variance(monkeypatch):
    model = hard_model()

    def bound():
        return sum(p * log_p for p, log_p, _ in (follow_path(model, path) for path in PATHS))

    expected_reward, exact = loss_and_gradients(model, bound)
    weights = [float(follow_path(model, path)[0]) for path in PATHS]
    variances = []
    for baseline in (0.0, float(expected_reward)):
        by_variable = list(
            zip(*(estimate(model, s, baseline, monkeypatch) for s in PATHS), strict=True)
        )
        means = [np.average(g, 0, weights) for g in by_variable]
        assert_close([-mean for mean in means], exact, 1e-3)
        squares = ((np.array(g) - mean) ** 2 for g, mean in zip(by_variable, means, strict=True))
        variances.append(sum(np.average(square, 0, weights).sum() for square in squares))
    assert variances[1] < 0.5 * variances[0]


def test_the_entropy_term_and_the_moving_baseline(monkeypatch):
    model, path = hard_model(lambda_r=0.0, lambda_e=0.5), (2, 0)
    actual = estimate(model, path, -1.0, monkeypatch)
    reward = float(follow_path(model, path)[1])
    assert float(model.attention_layer.baseline) == pytest.approx(0.9 * -1 + 0.1 * reward, rel=1e-5)

    def objective():
        _, log_likelihood, entropy = follow_path(model, path)
        return -log_likelihood - 0.5 * entropy

    assert_close(actual, loss_and_gradients(model, objective)[1])


def test_training_draws_follow_alpha_and_use_the_expectation_half_of_the_time():
    model, alpha = hard_model(sample_probability=0.5), tf.constant([0.6, 0.3, 0.1])
    draws = HardAttention.training_draws(model, [T, 8000, L], model.seeds)
    weights = choose(tf.broadcast_to(alpha, draws.noise.shape), draws).numpy()
    sampled = draws.sampled.numpy()
    assert sampled.mean() == pytest.approx(0.5, abs=0.02)
    assert set(weights[sampled].flat) == {0, 1}
    np.testing.assert_allclose(weights[sampled].mean(0), alpha, atol=0.02)
    assert (weights[~sampled] == alpha.numpy()).all()


def test_decoding_modes():
    hard, soft, (features, _) = tiny_model(attention="hard"), tiny_model(), tiny_batch()
    expected = soft.generate(features, max_length=4)
    assert_close(hard.generate(features, max_length=4, hard_mode="expectation")[:4], expected[:4])
    first_look = hard.generate(features, max_length=4).alphas[:, 0]
    np.testing.assert_array_equal(first_look, np.eye(6)[np.argmax(expected.alphas[:, 0], -1)])
    a, again, b = (hard.generate(features, 1, 4, hard_mode="sample", seed=s) for s in (1, 1, 2))
    assert set(np.unique(a.alphas)) == {0, 1}
    assert np.array_equal(a.alphas, again.alphas)
    assert not np.array_equal(a.alphas, b.alphas)
