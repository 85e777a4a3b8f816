"""Long lists of banned words."""

import itertools

import numpy as np
import tensorflow as tf

from show_attend_tell.search.rules import Rules, forbidden
from tests.helpers.photos import encoded, small_photo

V = 40
PAIRS = list(itertools.product(range(4, V), repeat=2))


def test_500_pairs_are_one_rule_of_the_same_size_as_five():
    def traced(pairs):
        def rule(t, history):
            return forbidden(Rules(banned=tuple(pairs)), t, history, V)

        specs = tf.TensorSpec([], "int32"), tf.TensorSpec([None, 3, 6], "int32")
        return tf.function(rule, autograph=False).get_concrete_function(*specs)

    random = np.random.default_rng(0)
    banned = [PAIRS[i] for i in random.permutation(len(PAIRS))[:500]]
    few, many = traced(banned[:5]), traced(banned)
    assert len(many.graph.get_operations()) == len(few.graph.get_operations())

    history = random.integers(4, V, (2, 3, 6), "int32")
    expected = [[(last, word) in banned for word in range(4, V)] for last in history[..., 2].flat]
    found = many(tf.constant(3), tf.constant(history)).numpy()
    assert found.reshape(6, V)[:, 4:].tolist() == expected


def test_banning_every_word_is_an_error_and_not_an_empty_caption(cli, captioner, run, tmp_path):
    (tmp_path / "a.png").write_bytes(encoded(small_photo(), "PNG"))
    words = ",".join(captioner.vocabulary.words[4:])
    status, out, err = cli("caption", tmp_path / "a.png", "--model", run, "--banned", words)
    assert (status, out) == (1, "")
    assert "no caption of up to 6 words lacks all that is banned" in err
