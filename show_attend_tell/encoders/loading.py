"""Encoders by name, and from what a run folder says of one."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import keras

from ..support.errors import InputError
from ..support.files import PathLike
from .dinov2 import dinov2
from .encoder import PREPROCESSING, Encoder, restored
from .joined import JoinedEncoder, folder_name
from .keras_hub_backbones import any_backbone, resnet50
from .pixels import PixelPatches
from .siglip import siglip2
from .vgg import VGG

ENCODERS: dict[str, Callable[..., Encoder]] = {
    "siglip2-base": siglip2,
    **dict.fromkeys(["dinov2-small", "dinov2-small+cls", "dinov2-small+block9"], dinov2),
    "resnet50": resnet50,
    **dict.fromkeys(["vgg16", "vgg19", "vgg16-original", "vgg19-original"], VGG),
    "pixels": PixelPatches,
}


def load_encoder(name: str = "dinov2-small", weights: PathLike | None = None) -> Encoder:
    """An encoder with its trained weights, which are downloaded on first use.

    Args:
        name: "siglip2-base", "dinov2-small", "resnet50" or another that docs/encoders.md lists, or
            any keras-hub vision backbone, as "hf://owner/model". "A+B" joins two grids.
        weights: a local file (VGG) or folder (the others) to load instead of downloading. For
            joined encoders, a folder with one for each, such as "siglip2-base".

    >>> load_encoder("pixels").dim_feature
    (196, 68)
    """
    return described({"name": name}, weights)


def described(saved: Mapping[str, Any], weights: PathLike | None = None) -> Encoder:
    """The encoder of this description, which may be as short as a name."""
    # A run folder may come from another machine. Its checksum then vouches for a download.
    if not weights and os.path.exists(saved.get("weights_file") or ""):
        weights = saved["weights_file"]
    path = Path(os.path.abspath(weights)) if weights else None
    policy = keras.config.dtype_policy()
    keras.config.set_dtype_policy("float32")  # grids must not depend on the decoder's precision
    try:
        encoder = restored(saved) if "keras" in saved else _named(saved["name"], path, saved)
    finally:
        keras.config.set_dtype_policy(policy)
    encoder.weights_file = str(path) if path else None
    encoder.tuned_blocks = saved.get("tuned_blocks", 0)
    return encoder


def _named(name: str, path: Path | None, saved: Mapping[str, Any]) -> Encoder:
    if path and not path.exists() and name != "pixels":
        raise InputError(f"{path}: the weights of the encoder {name} are not there")
    if len(parts := re.split(r"\+(?!cls\b|block9\b)", name)) > 1:
        revision = saved.get("revisions", {}).get
        return JoinedEncoder(
            [_named(x, path and _inside(path, x), {"revision": revision(x)}) for x in parts]
        )
    if ENCODERS.get(name) is VGG:
        return VGG(name, path, as_rgb=saved.get("preprocessing") == PREPROCESSING)
    if name in ENCODERS:
        return ENCODERS[name](name, path)
    if "://" in name:
        return any_backbone(name, path, saved.get("revision"))
    raise InputError(
        f"there is no encoder {name!r}; choose from {', '.join(ENCODERS)}, join two with +, or "
        "give a keras-hub backbone as hf://owner/model"
    )


def _inside(folder: Path, part: str) -> Path:
    path = folder / folder_name(part)
    return next(path.glob("vgg*.h5"), path)
