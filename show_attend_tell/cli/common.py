"""Arguments and output that several commands share."""

import argparse
import gc
import json
import logging
import math
import os
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from ..onednn import prefer_onednn
from ..run_folder import locate, read_manifest

if TYPE_CHECKING:
    from ..captioner import Captioner
    from ..data.dataset import CaptionDataset


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 up")
    return int(text)


def finite(text: str) -> float:
    if not math.isfinite(float(text)):
        raise ValueError(text)
    return float(text)


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", help="a folder, a captions file, tfds:coco_captions or shapes")
    add("--images", metavar="DIR", help="the photos' folder, if it is not in a usual place")
    add("--encoding", help="of the captions, if they are not Unicode and the guess is wrong")


def load_data(arguments: argparse.Namespace) -> "CaptionDataset":
    from ..data.loading import load_dataset

    if arguments.data.startswith("tfds:"):
        import_tensorflow_quietly()
    return load_dataset(arguments.data, arguments.images, encoding=arguments.encoding)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="RUN", help="a run folder (default: the bundled model)")
    add("--encoder-weights", metavar="PATH", help="a local copy of the encoder's weights")
    add("--beam-size", metavar="K", type=positive, default=3, help="1 is greedy (default: 3)")
    add("--max-length", metavar="T", type=positive, help="tokens (default: the model's)")
    add("--length-penalty", metavar="X", type=finite, help="rank by log p / length ** X")
    add("--hard-mode", choices=("argmax", "sample", "expectation"), help="how hard attention looks")
    add("--seed", type=int, help="of --hard-mode sample")


def decoding_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return given(arguments, ("beam_size", "max_length", "length_penalty", "hard_mode", "seed"))


def given(arguments: argparse.Namespace, names: Iterable[str]) -> dict[str, Any]:
    """Those of the arguments `names` that have a value."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def load_captioner(arguments: argparse.Namespace, only_to_caption: bool = False) -> "Captioner":
    read_manifest(locate(arguments.model))  # a mistyped folder need not wait for TensorFlow
    gc.disable()  # loading makes millions of objects, and next to no garbage
    try:
        import_tensorflow_quietly()
        from ..captioner import Captioner

        return Captioner._open(arguments.model, arguments.encoder_weights, only_to_caption)
    finally:
        gc.freeze()
        gc.enable()


def import_tensorflow_quietly() -> None:
    """Keep TensorFlow's logs off the terminal. Set TF_CPP_MIN_LOG_LEVEL=0 to see them."""
    os.environ["KERAS_BACKEND"] = "tensorflow"
    prefer_onednn()
    if "tensorflow" in sys.modules or os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3") == "0":
        return
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # Some lines are written by C++ before any setting is read.
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        import tensorflow as tf

        tf.config.list_physical_devices()
    finally:
        os.dup2(saved, 2)
        os.close(saved)
    for name in ("tensorflow", "absl"):
        logging.getLogger(name).setLevel(logging.CRITICAL)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)


def print_scores(scores: dict[str, float], intervals: dict[str, list[float]]) -> None:
    for name, value in scores.items():
        interval = (
            "  95% interval {:.3f} to {:.3f}".format(*intervals[name]) if name in intervals else ""
        )
        print(f"{name:<13} {value:.4f}{interval}")
