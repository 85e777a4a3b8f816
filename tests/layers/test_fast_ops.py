"""The ops that stand in for plain ones in a training loop."""

import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell.layers.ops import log_prob
from show_attend_tell.layers.postponed import kernel_notes, product
from show_attend_tell.layers.relu_dot import fusable, relu_dot, score_notes
from tests.helpers.models import assert_close


def normal(*shapes):
    random = np.random.default_rng(0)
    return [tf.constant(random.normal(size=shape), tf.float32) for shape in shapes]


def with_gradients(function, *inputs):
    with tf.GradientTape() as tape:
        tape.watch(inputs)
        result = tf.sin(function(*inputs))
    return result, tape.gradient(result, inputs)


def summed_over_steps(notes, step):
    def body(t, total):
        notes.open(t)
        return t + 1, total + tf.reduce_sum(step(t)) / 50

    return tf.while_loop(lambda t, _: t < 4, body, (0, 0.0))[1]


@pytest.mark.parametrize(
    ("captions", "locations", "width"),
    [(5, 28, 64), (1, 37, 101)],  # the last has no even slices
)
def test_the_fused_scores_and_their_gradients_equal_the_formula_s(captions, locations, width):
    def fused(p, q, w):
        p = fusable(p)
        notes = score_notes(p, w, captions, tf.constant(4))
        return summed_over_steps(notes, lambda t: tf.tanh(relu_dot(p, q[t], w)))

    def formula(p, q, w):
        return tf.reduce_sum(tf.tanh(tf.nn.relu(p[:, None] + q[..., None, :]) @ w)) / 50

    inputs = normal((2, locations, width), (4, 2, captions, width), (width, 1))
    graph = tf.function(with_gradients, autograph=False)
    assert_close(graph(fused, *inputs), with_gradients(formula, *inputs), 1e-3)


def test_a_noted_kernel_gives_the_same_product_and_gradients():
    def noted(x, w):
        notes = kernel_notes(w, "float32", tf.fill([4], 3))
        return summed_over_steps(notes, lambda t: tf.tanh(product(x[t], w)))

    inputs = normal((4, 3, 128), (128, 192))
    expected = with_gradients(lambda x, w: tf.reduce_sum(tf.tanh(x @ w)) / 50, *inputs)
    assert_close(tf.function(with_gradients, autograph=False)(noted, *inputs), expected, 1e-3)


def test_log_prob_equals_tensorflow_s_even_where_p_underflows():
    logits, targets = normal((3, 9))[0] * [[1], [10], [300]], tf.constant([0, 4, 7])
    theirs = tf.nn.sparse_softmax_cross_entropy_with_logits
    assert theirs(targets, logits)[2] > 120
    expected = with_gradients(lambda x: -theirs(targets, x) / 100, logits)
    assert_close(with_gradients(lambda x: log_prob(x, targets) / 100, logits), expected)
