"""Tiny models and batches, and comparing what they give."""

import keras
import numpy as np
import tensorflow as tf

from show_attend_tell import Captioner, CaptionGenerator, Vocabulary, load_encoder

L, D, V = 6, 8, 11

VARIANTS = {
    "soft": {},
    "hard": {"attention": "hard", "num_samples": 2},
    "local": {"attention": "local", "attention_radius": 3},
    "multi-head+sets": {
        "attention": "multi-head",
        "num_heads": 2,
        "set_blocks": "isab",
        "num_inducing": 3,
        "initial_pool": "pma",
    },
}


def tiny_model(
    seed=0, vocab_size=V, dim_feature=(L, D), sharpen=1.0, kind=CaptionGenerator, **options
):
    """A model whose every weight is random, biases included."""
    keras.utils.set_random_seed(seed)
    decoder = options.get("decoder", "")
    drops = isinstance(decoder, str) or "dropout" in decoder.Options.declared()
    model = kind(vocab_size, dim_feature, 6, 10, **({"dropout": 0.0} if drops else {}) | options)
    random = np.random.default_rng(seed)
    for weight in model.trainable_weights:
        weight.assign(sharpen * weight.numpy() + random.normal(0, 0.1, weight.shape))
    return model


def tiny_captioner(words="a red blue circle square and cross", encoder=None, **options):
    """Untrained, but sharp enough for its captions and scores to depend on the photo."""
    encoder, vocabulary = (
        encoder or load_encoder("pixels"),
        Vocabulary(["<NULL>", "<START>", "<END>", "<UNK>", *words.split()]),
    )
    options = options if "decoder" in options else {"dim_attention": 8, **options}
    model = tiny_model(1, len(vocabulary), encoder.dim_feature, 3.0, **options)
    model.deep_output.weights[-1].assign(-4 * np.eye(len(vocabulary))[2])
    return Captioner(encoder, model, vocabulary, max_length=6)


def tiny_batch(seed=0, photos=4, per_photo=3, steps=5):
    random = np.random.default_rng(seed)
    captions = random.integers(4, V, (photos, per_photo, steps + 1))
    ends = random.integers(1, steps + 1, (photos, per_photo, 1))
    ends[0, 0] = steps
    position = np.arange(steps + 1)
    captions = np.where(position < ends, captions, 0) + 2 * (position == ends)
    captions[..., 0] = 1
    return random.normal(size=(photos, L, D)).astype("float32"), captions.astype("int32")


def loss_and_gradients(model, compute_loss):
    with tf.GradientTape() as tape:
        loss = compute_loss()
    return loss, [tf.convert_to_tensor(g) for g in tape.gradient(loss, model.trainable_variables)]


def trained_gradients(model, train):
    """What a step of plain descent at rate 1 takes from each weight. The weights are put back."""
    weights, before = model.trainable_weights, [w.numpy() for w in model.trainable_weights]
    train(keras.optimizers.SGD(1.0))
    gradients = [old - weight.numpy() for weight, old in zip(weights, before, strict=True)]
    for weight, old in zip(weights, before, strict=True):
        weight.assign(old)
    return gradients


def assert_close(actual, expected, tolerance=1e-4):
    """Tensor by tensor, relative to the expected one's largest entry."""
    pairs = zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True)
    for got, wanted in pairs:
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert got.shape == wanted.shape
        atol = tolerance * np.abs(wanted).max() + 1e-7
        np.testing.assert_allclose(got, wanted, rtol=0, atol=atol, equal_nan=False)
