"""The twin against the plain loop. Each side is made by name, so neither can be the other."""

import inspect
import shutil
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell import CaptionGenerator, layers
from show_attend_tell.datasets.text.tokens import END
from show_attend_tell.decoders import ShowAttendTell
from show_attend_tell.decoders.loop import PlainLoop
from show_attend_tell.layers.words import Words
from show_attend_tell.model import generation
from show_attend_tell.model.tf1 import variables_by_scope
from show_attend_tell.support.errors import TrainingError
from show_attend_tell.training import make_step
from tests.helpers import ROOT, own_parts
from tests.helpers.models import L, assert_close, tiny_batch, tiny_captioner, tiny_model
from tests.helpers.photos import small_photo
from tests.model.test_tf1 import CHECKPOINT, REFERENCE

fast = pytest.importorskip("show_attend_tell.fast")

CASES = {
    "soft": {"dropout": 0.3},
    "hard": {"attention": "hard", "num_samples": 2},
    "ungated": {"selector": False, "ctx2out": False, "tie_weights": True},
    "grounded": {
        "dim_feature": (4, 8),
        "attention_blur": 0.7,
        "attention_channels": 3,
        "grounding": 0.5,
    },
    "refined": {"set_blocks": "sab", "num_heads": 2, "grid_dropout": 0.2},
    "masked": {},
    "twins": {},
}


def on_loop(kind, model):
    model.loops.current = lambda: kind(**vars(model.loops.plain()))
    return model


def assert_the_loops_agree(case):
    features, captions = map(tf.constant, tiny_batch())
    features = features[:, :4] if case == "grounded" else features
    captions = tf.tensor_scatter_nd_update(captions, [[1, 2]], 0 * captions[0, :1])  # an empty row
    if case == "twins":  # of two words, so that many begin alike and some are the same throughout
        captions = tf.tile(tf.where(captions > END, 4 + captions % 2, captions), [1, 2, 1])
    mask = tf.sequence_mask([L, 2, 4, 1]) if case == "masked" else None

    def run(kind):
        model = on_loop(kind, tiny_model(**CASES[case]))
        with tf.GradientTape() as tape:
            tape.watch(features)
            loss = model.caption_loss((features, mask), captions)
        gradients = tape.gradient(
            loss, [features, *(w.value for w in model.trainable_variables)], None, "zero"
        )
        return loss, [tf.convert_to_tensor(x) for x in gradients], model.get_weights()

    assert_close(run(fast.Twin), run(PlainLoop))


@pytest.mark.parametrize("case", CASES)
def test_the_loss_and_every_gradient(case):
    assert_the_loops_agree(case)


def wrapped(monkeypatch, owner, name, change):
    original = getattr(owner, name)

    def edited(*arguments, **named):
        return change(original(*arguments, **named), *arguments)

    edited.__signature__ = inspect.signature(original)
    monkeypatch.setattr(owner, name, edited)


EDITS = {
    "the gate, in training alone": (
        ShowAttendTell, "gate", lambda out, _, seen, h, training: (out[0] * (1 + training), out[1])
    ),
    "a gradient alone": (
        layers.Selector, "call", lambda out, *_: (tf.stop_gradient(out[0]), out[1])
    ),
    "the projection": (layers.ProjectFeatures, "call", lambda out, *_: tf.tanh(out)),
    "the twin's cell": (
        fast.recurrence, "lstm_gates", lambda out, _: (*out[:2], 0.9 * out[2], out[3])
    ),
    "the twin's gradient": (fast.recurrence, "_through_tanh", lambda out, *_: 1.1 * out),
}  # fmt: skip


@pytest.mark.parametrize("edit", EDITS)
def test_breaking_either_side_fails_that_test_and_stops_a_run(edit, monkeypatch):
    wrapped(monkeypatch, *EDITS[edit])
    with pytest.raises(AssertionError, match="Not equal to tolerance"):
        assert_the_loops_agree("soft")
    model = tiny_model(sharpen=2)
    before = model.get_weights()
    model.compile("sgd")
    for train in (model.fit, make_step(model, model.optimizer)):
        with pytest.raises(TrainingError, match=r"differ in .* Set fast=False"):
            train(*tiny_batch())
    assert_close(model.get_weights(), before, 0)


def test_an_edit_stops_a_search_even_after_one_has_been_traced(monkeypatch):
    model, (features, _) = tiny_model(), tiny_batch()
    model.generate(features, max_length=2)
    wrapped(monkeypatch, ShowAttendTell, "gate", lambda out, *_: (2 * out[0], out[1]))
    with pytest.raises(TrainingError, match="differ in a search's words"):
        model.generate(features, max_length=2)


def test_photos_are_captioned_on_the_plain_loop_and_grids_by_the_twin(monkeypatch):
    captioner, photos = tiny_captioner(), [small_photo(0), small_photo(1)]
    wrapped(monkeypatch, ShowAttendTell, "gate", lambda out, *_: (2 * out[0], out[1]))
    assert len(captioner.caption(photos)) == 2
    with pytest.raises(TrainingError, match="differ in a search's words"):
        captioner.write(captioner.encoder.encode(photos))


def test_an_edit_to_the_words_log_probabilities_reaches_the_twin(monkeypatch):
    wrapped(monkeypatch, Words, "log_probs", lambda out, _: 0 * out)
    assert float(on_loop(fast.Twin, tiny_model(alpha_c=0.0)).caption_loss(*tiny_batch())) == 0


def test_in_a_graph_it_gives_the_tf1_code_s_gradients(capsys):
    model = CaptionGenerator.from_tf1_checkpoint(CHECKPOINT, dropout=0.0)
    make_step(model, keras.optimizers.SGD(1.0))(REFERENCE["features"], REFERENCE["full/captions"])
    assert capsys.readouterr().err == "Training on the fast loop\n"
    for name, weight in variables_by_scope(model).items():
        if weight.trainable:
            assert_close(
                REFERENCE[f"weights/{name}"] - weight, REFERENCE[f"full/gradients/{name}"], 1e-3
            )


@pytest.mark.parametrize("case", ["soft", "hard", "ungated"])
def test_searches_and_samples(case):
    def run(kind):
        model, features = (
            on_loop(kind, tiny_model(sharpen=3, **CASES[case])),
            tf.constant(tiny_batch()[0]),
        )
        loop = model.loops.current()
        samples = generation.sample(model, loop, loop.start(features, None, False), 12, 5)
        assert len(set(np.count_nonzero(samples, -1).flat)) > 2
        options = generation.Decoding(max_length=5)
        return samples, generation.best_captions(
            model, features, None, options, generation.Rules(), 0
        )

    assert_close(run(fast.Twin), run(PlainLoop))


def replaced(model, owner, method):
    original = getattr(owner, method)
    setattr(owner, method, lambda *arguments, **named: original(*arguments, **named))
    return model


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (tiny_model, None),
        (lambda: tiny_model(fast=False), "the fast one is switched off"),
        (lambda: tiny_model(decoder=type("Same", (ShowAttendTell,), {})()), "the decoder is Same"),
        (lambda: tiny_model(attention=own_parts.Reweighted()), "the attention is Reweighted"),
        (lambda: tiny_model(selector=own_parts.Peeking()), "selector is a layer of your own"),
        (
            lambda: tiny_model(output=keras.layers.Dense(11, name="mine")),
            "mine is a layer of your own",
        ),
        (lambda: tiny_model(kind=own_parts.Overriding), "the model has a prepare() of its own"),
        (lambda: replaced(m := tiny_model(), m.decoder, "gate"), "has been changed"),
        (lambda: replaced(m := tiny_model(), m.lstm, "call"), "lstm has been changed"),
    ],
)
def test_a_run_says_once_which_loop_it_has_and_why(make, reason, capsys):
    loops = make().loops
    with loops.tracing(xla=None):
        loops.announce()
        loops.announce()
        assert isinstance(loops.current(), fast.Twin) == (reason is None)
    assert not isinstance(loops.current(), fast.Twin)
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith(reason or "on the fast loop")


@pytest.mark.slow
def test_with_the_folder_deleted_training_gives_the_same_model(tmp_path):
    left_out = shutil.ignore_patterns("fast", "pretrained")
    shutil.copytree(ROOT / "show_attend_tell", tmp_path / "show_attend_tell", ignore=left_out)
    program = (
        "import show_attend_tell as sat\n"
        "from show_attend_tell.datasets.shapes import make_shapes\n"
        "from show_attend_tell.model import loops\n"
        "sizes = dict(dim_embed=4, dim_hidden=6, dim_attention=4, epochs=1, batch_size=4)\n"
        "data = make_shapes({'train': 8, 'val': 2})\n"
        "trained = sat.train(data, out, dropout=0.0, **sizes)\n"
        "result = loops.fast is None, trained.caption([data['val'][0].photo])[0].score\n"
    )
    # An editable install would find the folder in the checkout.
    alone = "import sys\nsys.meta_path = [x for x in sys.meta_path if 'editable' not in repr(x)]"
    command = [sys.executable, "-c", f"{alone}\nout = 'without'\n{program}print(*result)"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    names = {"out": tmp_path / "with"}
    exec(program, names)
    deleted, score = done.stdout.split()
    assert (deleted, names["result"][0]) == ("True", False)
    np.testing.assert_allclose(float(score), names["result"][1], rtol=1e-3)
