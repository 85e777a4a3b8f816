"""The model against numbers that the original code computed."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell import CaptionGenerator, InputError
from show_attend_tell.model.tf1 import variables_by_scope
from show_attend_tell.training import make_step
from tests.helpers import FIXTURES
from tests.helpers.models import assert_close

CHECKPOINT = FIXTURES / "tf1_reference" / "model"
REFERENCE = np.load(FIXTURES / "tf1_reference" / "values.npz")


def test_every_variable_is_loaded_under_its_tf1_name():
    variables = variables_by_scope(CaptionGenerator.from_tf1_checkpoint(CHECKPOINT))
    assert {f"weights/{name}" for name in variables} == {k for k in REFERENCE if "weights/" in k}
    for name, variable in variables.items():
        np.testing.assert_array_equal(variable.numpy(), REFERENCE[f"weights/{name}"])


@pytest.mark.parametrize(("case", "alpha_c"), [("padded", 0.0), ("full", 1.0)])
def test_the_graph_that_trains_has_its_loss_and_every_gradient(case, alpha_c):
    model = CaptionGenerator.from_tf1_checkpoint(CHECKPOINT, dropout=0.0, alpha_c=alpha_c)
    optimizer = keras.optimizers.SGD(1.0, momentum=0.5)  # its first momentum is minus the gradient
    loss = make_step(model, optimizer)(REFERENCE["features"], REFERENCE[f"{case}/captions"])["loss"]
    names = {id(variable): name for name, variable in variables_by_scope(model).items()}
    pairs = zip(model.trainable_variables, optimizer.momentums, strict=True)
    gradients = {names[id(variable)]: -momentum.numpy() for variable, momentum in pairs}
    # The original's penalty aims at c and not at 1, which moves the loss by a constant.
    locations, steps, c = 196, 6, 16 / 196
    offset = alpha_c * (locations * (1 - c**2) - 2 * steps * (1 - c))
    assert float(loss) - offset == pytest.approx(float(REFERENCE[f"{case}/loss"]), rel=1e-4)
    assert len(gradients) == sum(key.startswith(f"{case}/gradients/") for key in REFERENCE)
    for name, gradient in gradients.items():
        assert_close(gradient, REFERENCE[f"{case}/gradients/{name}"])


def test_greedy_words_alphas_and_betas():
    model = CaptionGenerator.from_tf1_checkpoint(CHECKPOINT)
    out = model.generate(REFERENCE["features"], beam_size=1, max_length=6)
    np.testing.assert_array_equal(out.tokens, REFERENCE["greedy/tokens"])
    np.testing.assert_allclose(out.alphas, REFERENCE["greedy/alphas"], rtol=1e-4)
    np.testing.assert_allclose(out.betas, REFERENCE["greedy/betas"], rtol=1e-4)


def test_id_3_is_a_real_word_in_an_imported_checkpoint():
    model = CaptionGenerator.from_tf1_checkpoint(CHECKPOINT)
    model.deep_output.b_out.assign(100 * np.eye(23)[3])
    assert (model.generate(REFERENCE["features"], max_length=2).tokens.numpy() == 3).all()


def test_a_missing_checkpoint_is_named(tmp_path):
    with pytest.raises(InputError, match="model-3: not a readable TF1 checkpoint"):
        CaptionGenerator.from_tf1_checkpoint(tmp_path / "model-3")


@pytest.mark.parametrize("version", [1, 2])
def test_a_checkpoint_with_tensorflow_0_11_s_names_in_either_file_format(version, tmp_path):
    renamed = {
        "lstm/basic_lstm_cell/kernel": "lstm/BasicLSTMCell/Linear/Matrix",
        "lstm/basic_lstm_cell/bias": "lstm/BasicLSTMCell/Linear/Bias",
    }
    expected = variables_by_scope(CaptionGenerator.from_tf1_checkpoint(CHECKPOINT))
    values = {renamed.get(name, name): weight.numpy() for name, weight in expected.items()}
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        variables = {name: tf.compat.v1.Variable(x) for name, x in values.items()}
        session.run(tf.compat.v1.global_variables_initializer())
        tf.compat.v1.train.Saver(variables, write_version=version).save(session, f"{tmp_path}/old")
    loaded = variables_by_scope(CaptionGenerator.from_tf1_checkpoint(tmp_path / "old"))
    assert_close(loaded, expected, 0)
