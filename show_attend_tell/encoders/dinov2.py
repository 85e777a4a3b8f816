"""DINOv2 (Oquab et al. 2024): a grid of 14×14×384 at 196 px."""

import itertools
import math
from pathlib import Path

import tensorflow as tf

from . import downloads, keras_hub_backbones
from .preprocessing import standardize
from .vit import Architecture, VisionTransformer, checksum_of, flat_patches, in_published_layout
from .weights_file import Reader, WeightsFile

SOURCE = downloads.Source("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
SIDE = 14

# These two are in keras-hub's order. Run folders hold fine-tuned weights by position, so the
# second's is also part of their format.
_EMBEDDING = {
    "class_token": "cls_token",
    "mask_token": "mask_token",
    "positions": "position_embeddings",
    "patches": "patch_embeddings.projection",
}
_BLOCK = {
    "norm1": "norm1",
    "query": "attention.attention.query",
    "key": "attention.attention.key",
    "value": "attention.attention.value",
    "output": "attention.output.dense",
    "scale1": "layer_scale1.lambda1",
    "norm2": "norm2",
    "expand": "mlp.fc1",
    "contract": "mlp.fc2",
    "scale2": "layer_scale2.lambda1",
}


def dinov2(name: str, path: Path | None) -> VisionTransformer:
    """The last block's patches. "+cls" or "+block9" at the end of `name` is joined to each."""
    path = path or downloads.hub_file(SOURCE, downloads.WEIGHTS, SHA256)
    if (file := path / "model.weights.h5").exists():
        readers = _from_keras_hub(path)
    else:
        weights = WeightsFile(path, "DINOv2")
        file, readers = weights.path, [
            lambda: flat_patches(weights.read("embeddings.", _EMBEDDING)),
            *weights.blocks("encoder.layer.", _BLOCK),
            lambda: weights.read("", {"norm": "layernorm"}),
        ]  # fmt: skip
    embedding, checksum = dict(readers[0]()), checksum_of(readers, file, "DINOv2")
    del embedding["mask_token"]
    embedding["positions"] = [_interpolated(*embedding["positions"])]
    taps = (len(readers) - 2, *[9] * name.endswith("+block9"))
    architecture = Architecture(standardize, False, taps, with_class_token=name.endswith("+cls"))
    return VisionTransformer(name, architecture, [embedding.copy, *readers[1:]], checksum, path)


def _interpolated(positions: tf.Tensor) -> tf.Tensor:
    """The class token's position, and the patches' from the larger grid that they had."""
    _, length, width = positions.shape
    grid = tf.reshape(positions[0, 1:], [math.isqrt(length), -1, width])
    grid = tf.image.resize(grid, [SIDE, SIDE], "bicubic")
    return tf.concat([positions[0, :1], tf.reshape(grid, [-1, width])], axis=0)


def _from_keras_hub(folder: Path) -> list[Reader]:
    def reader(layer: tf.Module, names: dict[str, str] | list[str]) -> Reader:
        rest = (w for w in layer.weights if "interpolated" not in w.path)
        counts = {x: 1 if x.startswith(("scale", "class", "mask", "pos")) else 2 for x in names}
        return {x: in_published_layout([*itertools.islice(rest, counts[x])]) for x in names}.copy

    model = keras_hub_backbones.backbone(str(folder))
    blocks = [reader(block, _BLOCK) for block in model.encoder.layers]
    return [reader(model.embeddings, _EMBEDDING), *blocks, reader(model.layernorm, ["norm"])]
