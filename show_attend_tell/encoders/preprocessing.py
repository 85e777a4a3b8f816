"""How pixels are normalised, in a form that a run folder can keep. That is never code."""

import hashlib
from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..layers.serialization import from_json, to_json
from ..support.errors import InputError

IMAGENET_MEAN = 255 * np.array([0.485, 0.456, 0.406], np.float32)
IMAGENET_STD = 255 * np.array([0.229, 0.224, 0.225], np.float32)


def standardize(pixels: tf.Tensor) -> tf.Tensor:
    return (pixels - IMAGENET_MEAN) / IMAGENET_STD


def to_unit_range(pixels: tf.Tensor) -> tf.Tensor:
    return pixels / 127.5 - 1


def storable(preprocess: Callable | None, size: int) -> tuple[Callable, dict[str, Any]]:
    """A function that does what `preprocess` does, and a description of it."""
    noise = tf.constant(np.random.default_rng(0).uniform(0, 255, (1, size, size, 3)), tf.float32)
    function = preprocess or tf.identity
    expected = np.asarray(function(noise))
    if isinstance(function, keras.Layer):
        return function, {"layer": to_json(function)}
    # Nearly all preprocessing is the same affine map at every pixel, and four colours reveal it.
    colors = 255 * np.eye(4, 3, -1, np.float32)
    black, *primaries = (np.asarray(function(0 * noise + color))[0, 0, 0] for color in colors)
    step = {"matrix": ((np.array(primaries) - black) / 255).tolist(), "offset": black.tolist()}
    if expected.shape[:-1] == noise.shape[:-1]:
        affine = restored(step)
        if np.abs(affine(noise) - expected).max() <= 1e-5 * np.abs(expected).max():
            return affine, step
    return function, {
        "function": keras.saving.get_registered_name(function),
        "module": function.__module__,
        # So that another function of that name does not get this one's cached grids. float16
        # forgives rounding, and arcsinh keeps large values from overflowing it.
        "sample": hashlib.sha256(np.arcsinh(expected).astype(np.float16).tobytes()).hexdigest(),
    }


def restored(step: Mapping[str, Any]) -> Callable:
    if "layer" in step:
        return from_json(step["layer"])
    if "matrix" in step:
        matrix, offset = (np.array(step[name], np.float32) for name in ("matrix", "offset"))
        return lambda pixels: sum(pixels[..., c, None] * matrix[c] for c in range(3)) + offset
    if function := keras.saving.get_registered_object(step["function"]):
        return function
    raise InputError(
        f"a run folder cannot keep the encoder's preprocess, {step['function']}, as code. Make it "
        "a Keras layer, or register it with Keras and import the module that does so first (on "
        f"the command line, --import {step['module']})."
    )
