"""The layers that a student reads are the ones that run."""

import inspect
import traceback
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import show_attend_tell as sat
from show_attend_tell import decoders, layers
from show_attend_tell.datasets.shapes import make_shapes
from show_attend_tell.model.config import DECODERS, ModelConfig
from show_attend_tell.training import make_step
from tests.helpers.marks import first_is_quick
from tests.helpers.models import (
    VARIANTS,
    L,
    assert_close,
    loss_and_gradients,
    tiny_batch,
    tiny_model,
    trained_gradients,
)
from tests.helpers.runs import saved_weights

BATCH = tiny_batch()


def shut_gate(self, context, h):
    return 0 * context, 0 * h[..., :1]


def blind_attention(self, features, features_proj, h, mask=None):
    alpha = tf.one_hot(tf.zeros(tf.shape(h)[:-1], tf.int32), features.shape[1])
    return 0 * layers.ops.weighted_sum(alpha, features), alpha


EDITS = {layers.Selector: shut_gate, layers.AttentionLayer: blind_attention}


@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_takes_effect_even_in_a_model_that_has_been_traced(kind, monkeypatch):
    """After either edit the context is zero, so what reads the context learns nothing."""
    model, optimizer = tiny_model(), keras.optimizers.SGD(0.1)
    model.compile(optimizer)
    step = make_step(model, optimizer)

    def learns(train):
        before = model.deep_output.w_ctx2out.numpy()
        train(*BATCH)
        return bool(np.any(model.deep_output.w_ctx2out.numpy() != before))

    def results():
        out = model.generate(BATCH[0], max_length=1)
        sees = np.min(out.betas) > 0 and np.max(out.alphas) < 1
        return [learns(step), learns(lambda *batch: model.fit(*batch, verbose=0)), sees]

    assert all(results())
    monkeypatch.setattr(kind, "call", EDITS[kind])
    assert not any(results())


@pytest.mark.slow
@pytest.mark.parametrize("kind", EDITS)
def test_an_edit_takes_effect_in_a_run(kind, monkeypatch, tmp_path):
    class First(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            self.head = self.model.deep_output.w_ctx2out.numpy(), self.model.deep_output.w_h.numpy()

    monkeypatch.setattr(kind, "call", EDITS[kind])
    data, first = make_shapes({"train": 4, "val": 2}), First()
    sat.train(data, tmp_path, epochs=1, weight_decay=0, callbacks=[first])
    trained = saved_weights(tmp_path)
    assert np.array_equal(trained["logits/w_ctx2out"], first.head[0])
    assert not np.array_equal(trained["logits/w_h"], first.head[1])


def test_an_edit_to_caption_loss_takes_effect(monkeypatch):
    model, stock = tiny_model(), sat.CaptionGenerator.caption_loss
    before = model.descend(None, *BATCH)["loss"]
    monkeypatch.setattr(sat.CaptionGenerator, "caption_loss", lambda *x, **y: stock(*x, **y) + 5)
    assert_close(model.descend(None, *BATCH)["loss"], before + 5)


def test_the_attention_is_at_most_eight_of_our_frames_deep(monkeypatch):
    model, stacks, scores = tiny_model(), [], layers.AttentionLayer.scores

    def recording(*arguments):
        ours = Path(sat.__file__).parent
        stacks.append(
            [x.name for x in traceback.extract_stack() if ours in Path(x.filename).parents]
        )
        return scores(*arguments)

    monkeypatch.setattr(layers.AttentionLayer, "scores", recording)
    make_step(model, None)(*BATCH)
    [stack] = stacks
    assert "descend" in stack
    assert len(stack[: stack.index("call") + 1]) <= 8


@pytest.mark.parametrize("variant", first_is_quick(VARIANTS))
@pytest.mark.parametrize("masked", first_is_quick([False, True]))
def test_the_graph_that_trains_has_the_gradients_of_the_python_loop(variant, masked):
    """Only the graph drops ended captions, fuses the scores and puts large gradients off."""
    features, captions = BATCH
    features = (features, np.arange(L) < np.array([[L], [2], [4], [3]])) if masked else features
    graph, eager = (tiny_model(sharpen=2, **VARIANTS[variant]) for _ in range(2))
    _, expected = loss_and_gradients(eager, lambda: eager.caption_loss(features, captions))
    actual = trained_gradients(graph, lambda x: make_step(graph, x)(features, captions))
    # Where a true gradient is zero, as a key's bias has, both are the rounding of larger terms.
    noise = 1e-6 * max(np.abs(wanted).max() for wanted in expected)
    for got, wanted in zip(actual, expected, strict=True):
        np.testing.assert_allclose(got, wanted, atol=5e-4 * np.abs(wanted).max() + noise)


def test_an_edit_that_reads_the_grid_twice_gets_its_true_gradients(monkeypatch):
    def twice(self, features, features_proj, h, mask=None):
        alpha, weighted_sum = self.alpha(features_proj, h), layers.ops.weighted_sum
        context = weighted_sum(alpha, features) * weighted_sum(alpha**2, features)
        return context + weighted_sum(alpha, tf.sin(features)), alpha

    monkeypatch.setattr(layers.AttentionLayer, "call", twice)
    model = tiny_model(sharpen=2)
    _, expected = loss_and_gradients(model, lambda: model.caption_loss(*BATCH))
    assert_close(trained_gradients(model, lambda x: make_step(model, x)(*BATCH)), expected, 1e-3)


def test_the_signature_the_attributes_and_the_declared_options_agree():
    parameters = inspect.signature(sat.CaptionGenerator).parameters
    others = "vocab_size", "dim_feature", "unknown_id", "kwargs"
    defaults = {name: x.default for name, x in parameters.items() if name not in others}
    assert defaults == ModelConfig().values()
    annotated = inspect.get_annotations(sat.CaptionGenerator.__base__)
    assert annotated.keys() == defaults.keys() - {"output"}
    assert vars(tiny_model()).keys() >= annotated.keys()
    for name, options in DECODERS.values():
        assert getattr(decoders, name).Options is options
    with pytest.raises(sat.InputError, match="no setting 'dim_hiden'; did you mean dim_hidden"):
        tiny_model(dim_hiden=3)


@pytest.mark.parametrize("name", ["prepare", "step", "gate", "unroll", "scored_channels"])
def test_a_method_that_would_never_be_called_is_refused(name):
    with pytest.raises(sat.InputError, match=rf"never calls {name}\(\).* decoder="):
        tiny_model(kind=type("Mine", (sat.CaptionGenerator,), {name: lambda *_: None}))
    with pytest.raises(sat.InputError, match=rf"never calls {name}\(\)"):
        setattr(tiny_model(), name, print)


def test_so_is_a_decoder_s():
    class Mine(decoders.ShowAttendTell):
        def attend(self, *arguments):
            return None

    with pytest.raises(sat.InputError, match=r"never calls attend\(\)"):
        tiny_model(decoder=Mine())
