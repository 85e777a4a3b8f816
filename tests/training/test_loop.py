"""`fit` and the custom loop: on one device and two, under XLA, and in mixed precision."""

from copy import deepcopy

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.framework import config  # it alone can switch determinism off again

import show_attend_tell as sat
from show_attend_tell.training import SelfCritical, make_step
from tests.helpers.marks import first_is_quick
from tests.helpers.models import VARIANTS, D, L, assert_close, tiny_batch, tiny_model

# Other lengths, an uneven split, and a last batch that leaves the second device empty.
BATCHES = [tiny_batch(0, 4, steps=5), tiny_batch(1, 3, steps=3), tiny_batch(2, 1, steps=4)]


def dataset():
    signature = tf.TensorSpec([None, L, D]), tf.TensorSpec([None, 3, None], tf.int32)
    # Copies, since TensorFlow may compute in place in an array that a generator hands it.
    batches = tf.data.Dataset.from_generator(lambda: deepcopy(BATCHES), output_signature=signature)
    return batches.apply(tf.data.experimental.assert_cardinality(len(BATCHES)))


def looped(model, optimizer, **options):
    step = make_step(model, optimizer, **options)
    for batch in BATCHES:
        step(*batch)
    return model.get_weights()


def fitted(model, optimizer, **options):
    model.compile(optimizer, **options)
    model.fit(dataset(), verbose=0, shuffle=False)
    return model.get_weights()


def clipping_sgd():
    # Adam would hide a gradient of the wrong scale.
    return keras.optimizers.SGD(0.1, momentum=0.5, global_clipnorm=2.0)


@pytest.mark.parametrize(
    ("variant", "optimizer"),
    first_is_quick([("soft", "adam"), ("hard", "rmsprop"), ("multi-head+sets", "sgd")]),
)
def test_fit_and_the_loop_reach_the_same_weights(variant, optimizer):
    options = {**VARIANTS[variant], "dropout": 0.3, "grid_dropout": 0.1}
    by_loop = looped(tiny_model(**options), keras.optimizers.get(optimizer))
    assert_close(fitted(tiny_model(**options), optimizer), by_loop, 1e-5)
    untrained = tiny_model(**options).get_weights()
    assert np.mean([(a != b).any() for a, b in zip(by_loop, untrained, strict=True)]) > 0.9


@pytest.mark.slow
def test_new_lengths_and_batch_sizes_are_not_traced_again(monkeypatch):
    traces, original = [], sat.CaptionGenerator.forward
    counting = lambda *args, **kwargs: traces.append(1) or original(*args, **kwargs)  # noqa: E731
    monkeypatch.setattr(sat.CaptionGenerator, "forward", counting)
    looped(tiny_model(), keras.optimizers.Adam())
    assert len(traces) == 1
    fitted(tiny_model(), "adam")
    assert len(traces) <= 3


@pytest.fixture(scope="module")
def on_one_device():
    return looped(tiny_model(), clipping_sgd())


@pytest.mark.slow
def test_xla_gives_the_same_update(on_one_device):
    assert_close(fitted(tiny_model(), clipping_sgd(), jit_compile=True), on_one_device)


@pytest.mark.slow
@pytest.mark.parametrize("xla", [False, True])
def test_the_loop_s_xla_switch_changes_only_what_is_compiled(xla, on_one_device, monkeypatch):
    compiled, function = [], tf.function

    def recording(*arguments, **options):
        compiled.append(bool(options.get("jit_compile")))
        return function(*arguments, **options)

    monkeypatch.setattr(tf, "function", recording)
    assert_close(looped(tiny_model(), clipping_sgd(), xla=xla), on_one_device)
    assert any(compiled) == xla


def test_only_several_replicas_rule_xla_out(two_devices):
    for strategy in (tf.distribute.OneDeviceStrategy("CPU:0"), two_devices):
        with strategy.scope():
            assert tiny_model().supports_jit == (strategy is not two_devices)


@pytest.mark.slow
@pytest.mark.parametrize("way", ["fit", "loop"])
def test_two_devices_give_one_device_s_update(way, on_one_device, two_devices):
    with two_devices.scope():
        model, optimizer = tiny_model(), clipping_sgd()
        if way == "fit":
            model.compile(optimizer, metrics=["sparse_categorical_accuracy"])
    if way == "fit":
        uneven = BATCHES[1]
        model.fit(dataset(), validation_data=uneven, verbose=0, shuffle=False)
    else:
        step = make_step(model, optimizer)
        for batch in two_devices.experimental_distribute_dataset(dataset()):
            step(*batch)
    assert_close(model.get_weights(), on_one_device)


@pytest.mark.parametrize(
    ("variant", "policy", "jit_compile"),
    [
        ("soft", "mixed_float16", True),
        ("hard", "mixed_bfloat16", True),
        ("multi-head+sets", "mixed_float16", False),
    ],
)
@pytest.mark.slow
def test_mixed_precision_learns(variant, policy, jit_compile):
    keras.config.set_dtype_policy(policy)
    try:
        model, (features, captions) = tiny_model(**VARIANTS[variant]), tiny_batch()
        model.compile(keras.optimizers.Adam(0.02), jit_compile=jit_compile)
        data = tf.data.Dataset.from_tensors((features, captions)).repeat(15)
        losses = model.fit(data, epochs=2, verbose=0, shuffle=False).history["cross_entropy"]
        assert losses[1] < 0.9 * losses[0]
        assert np.isfinite(model.generate(features, 2, 4).scores).all()
    finally:
        keras.config.set_dtype_policy("float32")


@pytest.mark.slow
def test_fit_on_arrays_with_validation_and_metrics():
    model, (features, captions) = tiny_model(scheduled_sampling=0.2), tiny_batch(photos=6)
    model.compile("adam", metrics=["sparse_categorical_accuracy"])
    pair = features, captions[:, 0]
    logs = model.fit(*pair, batch_size=4, validation_data=pair, verbose=0).history
    expected = float(model.caption_loss(*pair, training=False))
    assert logs["val_loss"][0] == pytest.approx(expected, rel=1e-5)
    assert logs["val_cross_entropy"][0] + logs["val_penalty"][0] == pytest.approx(expected, 1e-5)
    assert logs["val_sparse_categorical_accuracy"] == pytest.approx(logs["val_word_accuracy"])
    assert model.predict(features, verbose=0).shape == (6, 20)


def test_self_critical_training_raises_the_reward_and_callbacks_see_decoded_scores(shapes):
    data = sat.prepare(shapes, batch_size=22)
    model = tiny_model(0, len(data.vocabulary), data.dim_feature, dim_attention=4)
    trainer = SelfCritical(model, shapes["train"], data.vocabulary, max_length=8)
    trainer.compile(keras.optimizers.Adam(0.02))
    stop = keras.callbacks.EarlyStopping("val_cider", mode="max", patience=5)
    callbacks = [sat.CaptionScores(data), stop]
    logs = trainer.fit(
        data.train.repeat(12), epochs=3, callbacks=callbacks, verbose=0, shuffle=False
    ).history
    assert logs["reward"][-1] > 1.1 * logs["reward"][0]
    assert stop.best == max(logs["val_cider"]) > 0


def test_caption_scores_of_a_tf_data_set_are_those_of_its_words():
    model, (features, captions) = tiny_model(sharpen=3), tiny_batch()
    written = model.generate(features, 3).tokens.numpy()
    captions = np.pad(captions, [(0, 0), (0, 0), (0, 15)])
    captions[:2, 0, 1:], captions[0, 2] = written[:2], 0
    vocabulary = sat.Vocabulary.build(["a b c d e f g"])

    def text(ids):
        return " ".join(vocabulary.decode(ids))

    references = [[text(ids) for ids in row if ids.any()] for row in captions]
    expected = sat.score(dict(enumerate(map(text, written))), dict(enumerate(references)))
    batches = tf.data.Dataset.from_tensor_slices((features, captions)).batch(3)
    for options in ({}, {"vocabulary": vocabulary}):
        callback, logs = sat.CaptionScores(batches, **options), {}
        callback.set_model(model)
        callback.on_epoch_end(0, logs)
        assert logs["val_cider"] == pytest.approx(expected["cider"]) != 0
    with pytest.raises(sat.InputError, match="repeats for ever"):
        sat.CaptionScores(batches.repeat())


def test_the_end_token_counts_in_the_reward(shapes):
    vocabulary = sat.Vocabulary.build(shapes.captions("train"))
    trainer = SelfCritical(tiny_model(), shapes["train"], vocabulary)
    whole = vocabulary.encode(shapes.captions("train")[0])
    [[ended, cut]] = trainer.rewards(np.array([[whole, [*whole[:-1], 0]]]), np.array([[whole]]))
    assert ended == pytest.approx(10)
    assert cut < 9.5


def test_smoothed_bleu_is_added_to_the_reward(shapes):
    vocabulary = sat.Vocabulary.build(shapes.captions("train"))
    samples, references = np.array([[[1, 4, 5, 6, 9, 2]]]), np.array([[[1, 4, 5, 6, 7, 8, 2]]])
    plain, mixed = (
        SelfCritical(tiny_model(), shapes["train"], vocabulary, bleu_weight=weight)
        for weight in (0, 3)
    )
    # 4 of 5 words match, 2 of 4 bigrams, 1 of 3 trigrams and 0 of 2 4-grams; the reference has 6.
    bleu = (4 / 5 * 3 / 5 * 2 / 4 * 1 / 3) ** 0.25 * np.exp(1 - 6 / 5)
    added = mixed.rewards(samples, references) - plain.rewards(samples, references)
    assert added.item() == pytest.approx(3 * bleu, abs=1e-5)


def test_the_self_critical_gradient_ignores_tokens_that_are_never_sampled(shapes):
    vocabulary = sat.Vocabulary.build(shapes.captions("train"))
    model = tiny_model(vocab_size=len(vocabulary))
    trainer = SelfCritical(model, shapes["train"], vocabulary, max_length=6)
    features, captions = tiny_batch()
    with tf.GradientTape() as tape:
        loss = trainer.caption_loss(features, captions)
    moved = tape.gradient(loss, model.deep_output.b_out).numpy() != 0
    assert np.flatnonzero(~moved).tolist() == [0, 1, 3]


@pytest.mark.slow
def test_nothing_is_compiled_under_op_determinism(on_one_device, monkeypatch):
    compiled, function = [], tf.function

    def recording(*arguments, **options):
        compiled.append(options.get("jit_compile"))
        return function(*arguments, **options)

    monkeypatch.setattr(tf, "function", recording)
    tf.config.experimental.enable_op_determinism()
    try:
        for train in (looped, fitted):
            assert_close(train(tiny_model(), clipping_sgd()), on_one_device)
    finally:
        config.disable_op_determinism()
    assert compiled
    assert not any(compiled)
