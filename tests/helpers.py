"""Tiny models and batches that the tests share."""

import io
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from PIL import Image

from show_attend_tell import Captioner, CaptionGenerator, Vocabulary, load_encoder, sample_photos

FIXTURES = Path(__file__).parent / "fixtures"
ROOT = Path(__file__).parent.parent
L, D, V = 6, 8, 11

VARIANTS = {
    "soft": {},
    "hard": {"attention": "hard", "num_samples": 2},
    "multi-head+sets": {
        "attention": "multi-head",
        "num_heads": 2,
        "set_blocks": "isab",
        "num_inducing": 3,
        "initial_pool": "pma",
    },
}


def tiny_model(seed=0, vocab_size=V, dim_feature=(L, D), sharpen=1.0, **options):
    """A model whose every weight is random, biases included."""
    keras.utils.set_random_seed(seed)
    model = CaptionGenerator(vocab_size, dim_feature, 6, 10, **{"dropout": 0.0, **options})
    random = np.random.default_rng(seed)
    for weight in model.trainable_weights:
        weight.assign(sharpen * weight.numpy() + random.normal(0, 0.1, weight.shape))
    return model


def tiny_captioner(words="a red blue circle square and cross", **options):
    """Untrained, but sharp enough for its captions and scores to depend on the photo."""
    encoder, vocabulary = (
        load_encoder("pixels"),
        Vocabulary(["<NULL>", "<START>", "<END>", "<UNK>", *words.split()]),
    )
    model = tiny_model(1, len(vocabulary), encoder.dim_feature, 3.0, dim_attention=8, **options)
    model.deep_output.b_out.assign(-4 * np.eye(len(vocabulary))[2])
    return Captioner(encoder, model, vocabulary, max_length=6)


def small_photo(index=0):
    return Image.open(sample_photos()[index]).convert("RGB").resize((60, 40))


def encoded(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def stored_turned(image, orientation):
    """The pixels that a camera stores for the upright `image`, and the EXIF that says so."""
    turns = Image.Transpose
    undo = [None, turns.FLIP_LEFT_RIGHT, turns.ROTATE_180, turns.FLIP_TOP_BOTTOM]
    undo += [turns.TRANSPOSE, turns.ROTATE_90, turns.TRANSVERSE, turns.ROTATE_270]
    exif = Image.Exif()
    exif[0x0112] = orientation
    return (image if orientation == 1 else image.transpose(undo[orientation - 1])), exif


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


def assert_close(actual, expected, tolerance=1e-4):
    """Tensor by tensor, relative to the expected one's largest entry."""
    pairs = zip(tf.nest.flatten(actual), tf.nest.flatten(expected), strict=True)
    for got, wanted in pairs:
        got, wanted = np.asarray(got), np.asarray(wanted)
        assert got.shape == wanted.shape
        atol = tolerance * np.abs(wanted).max() + 1e-7
        np.testing.assert_allclose(got, wanted, rtol=0, atol=atol, equal_nan=False)


def start_cli(*arguments, prelude="", **environment):
    """The command line in a process of its own, as a user's shell would start it."""
    program = f"import sys\n{prelude}\nfrom show_attend_tell.cli import main\nsys.exit(main())"
    inherited = {k: v for k, v in os.environ.items() if k != "TF_CPP_MIN_LOG_LEVEL"}
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, arguments)],
        env=inherited | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def saved_weights(run):
    return dict(np.load(next(Path(run).glob("weights-*.npz"))))


def write_photo_folder(shapes, folder):
    """A shapes set as a user would have it: PNG files and a CSV."""
    folder.mkdir()
    lines = ["image,caption,split"]
    for split, examples in shapes.splits.items():
        for example in examples:
            (folder / example.image).write_bytes(example.photo)
            lines.append(f"{example.image},{example.captions[0]},{split}")
    (folder / "captions.csv").write_text("\n".join(lines))
    return folder


def train_command(data, config, **settings):
    """`train` for a tiny model, up to its --out."""
    tiny = {"preset": "shapes", "dim_embed": 6, "dim_hidden": 8, "dim_attention": 4, "epochs": 2}
    tiny |= {"batch_size": 4, "max_length": 6, "checkpoint_seconds": 0}
    config.write_text(json.dumps(tiny | settings))
    return ["train", data, "--config", config, "--out"]
