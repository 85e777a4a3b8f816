"""The paper's encoder: VGG's `conv5_3`, 14×14×512."""

import contextlib
import sys
from pathlib import Path

import keras
import tensorflow as tf

from . import downloads
from .encoder import KerasEncoder

TF1_PREPROCESSING = "squash-bicubic-antialias-1+bgr-transposed"


class VGG(KerasEncoder):
    """Keras's features, or with "-original" the TF1 code's: before the ReLU, with no mean taken.

    `as_rgb` gives what the "-original" encoders gave in version 1 of the run folder.
    """

    def __init__(self, name: str, path: Path | None, as_rgb: bool = False) -> None:
        full, record = _published(name, path), {}
        last, preprocess = full.get_layer("block5_conv3"), keras.applications.vgg19.preprocess_input
        output = last.output
        if name.endswith("-original"):
            linear = keras.layers.Conv2D.from_config(last.get_config() | {"activation": "linear"})
            output, preprocess = linear(last.input), tf.identity
            linear.set_weights(last.get_weights())
            if not as_rgb:
                output, preprocess = keras.layers.Permute((2, 1, 3))(output), _bgr_transposed
                record["preprocessing"] = TF1_PREPROCESSING
        super().__init__(
            name, keras.Model(full.input, output), 224, preprocess, path, None, **record
        )

    def copy_to(self, folder: Path) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        _published(self.full_name, self.source).save_weights(path := folder / "vgg.weights.h5")
        return path


def _bgr_transposed(pixels: tf.Tensor) -> tf.Tensor:
    """The TF1 code's kernels take RGB where Keras's take BGR, and have rows and columns swapped.

    Swapping those of the photo and of the result is the same thing.
    """
    return tf.transpose(pixels[..., ::-1], [0, 2, 1, 3])


def _published(name: str, path: Path | None) -> keras.Model:
    """Keras checks its download against a fixed hash, and prints its progress."""
    build = keras.applications.VGG16 if "16" in name else keras.applications.VGG19
    file = path or f"{name[:5]}_weights_tf_dim_ordering_tf_kernels_notop.h5"
    with downloads.explained(file), contextlib.redirect_stdout(sys.stderr):
        return build(include_top=False, weights=str(path or "imagenet"))
