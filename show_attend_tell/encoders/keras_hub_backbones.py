"""Encoders whose weights keras-hub loads. It is an extra, and takes seconds to import."""

import contextlib
import math
from pathlib import Path
from typing import Any

import keras
import numpy as np

from ..support.errors import InputError
from ..support.files import read_json
from . import downloads
from .encoder import KerasEncoder
from .preprocessing import standardize

RESNET50 = downloads.Source("timm/resnet50.a1_in1k", "767268603ca0cb0bfe326fa87277f19c419566ef")


def resnet50(name: str, path: Path | None) -> KerasEncoder:
    """ResNet-50's third stage: 14×14×1024 at 224 px."""
    _keras_hub(name)  # before anything is downloaded
    path = path or downloads.snapshot(RESNET50)
    whole = backbone(str(path))
    network = keras.Model(whole.input, whole.pyramid_outputs["P4"])
    return KerasEncoder(name, network, 224, standardize, path)


def any_backbone(name: str, path: Path | None, revision: str | None) -> KerasEncoder:
    """A keras-hub vision backbone, at its own size and with its own normalisation.

    A feature pyramid gives its stride-16 level. A transformer gives its patches, without the class
    and register tokens in front of them.
    """
    _keras_hub(name)
    record: dict[str, Any] = {}
    if not path and name.startswith("hf://"):
        path = downloads.snapshot(downloads.Source(name.removeprefix("hf://"), revision))
        record["revision"] = path.name
    whole = backbone(preset := str(path or name))
    pixels, *others = keras.tree.flatten(whole.input)
    output = getattr(whole, "pyramid_outputs", {}).get("P4", whole.output)
    if others or len(pixels.shape) != 4 or isinstance(output, (dict, list)):
        raise InputError(f"{name} is not a vision backbone, from images alone to one output")
    if len(output.shape) == 3:
        output = output[:, -(math.isqrt(output.shape[1]) ** 2) :]
    size, scale, offset = _preprocessing(preset)
    network, size = keras.Model(pixels, output), pixels.shape[1] or size
    return KerasEncoder(name, network, size, lambda x: x * scale + offset, path, **record)


def backbone(preset: str) -> keras.Model:
    models = _keras_hub(preset).models
    with downloads.explained(preset):
        return models.Backbone.from_preset(preset)


def _preprocessing(preset: str) -> tuple[int, Any, Any]:
    """The image size, and the scale and offset of pixels, that a preset was trained with."""
    path = Path(preset, "preprocessor_config.json")  # a Transformers model has one
    if path.is_file() and "image_mean" in (config := read_json(path)):
        mean, std = np.float32(config["image_mean"]), np.float32(config["image_std"])
        return 224, 1 / (255 * std), -mean / std
    with contextlib.suppress(ValueError, FileNotFoundError):
        if found := _keras_hub(preset).layers.ImageConverter.from_preset(preset):
            size = (found.image_size or [224])[0]
            return size, np.float32(found.scale or 1), np.float32(found.offset or 0)
    raise InputError(f"{preset} does not say how its pixels are normalised")


def _keras_hub(encoder: str) -> Any:
    try:
        import keras_hub
    except ImportError as error:
        raise InputError(
            f"{encoder} needs keras-hub, which could not be imported ({error}). Install this "
            "package with its `keras-hub` extra."
        ) from None
    return keras_hub
