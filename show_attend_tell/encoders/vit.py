"""A vision transformer (Dosovitskiy et al. 2021), whose weights stay in their file until needed.

Called as a layer, it makes Keras variables of them. `encode` does without: it reads one block at a
time, so that a few photos take little time and memory.
"""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf
from more_itertools import chunked

from ..support.hardware import on_each_core, uses_gpu
from ..support.xla import compiled
from . import checksums
from .encoder import BATCH_SIZE, Encoder, Forward
from .rotation import rotated_linear, with_rotated_kernels
from .transformer import (
    HEAD_WIDTH,
    QUERY_KEY_VALUE,
    Weights,
    block,
    layer_norm,
    linear,
    traced_block,
)
from .weights_file import Reader


@dataclasses.dataclass(frozen=True)
class Architecture:
    normalize: Forward
    tanh_gelu: bool
    taps: tuple[int, ...]  # the blocks whose patches make the grid, counted from 1
    with_class_token: bool = False  # whether that is joined to each patch too


class Part(keras.layers.Layer):
    """The weights of the embedding, of a block, or of the last norm."""

    def __init__(self, read: Reader, name: str) -> None:
        super().__init__(name=name)
        self.read = read

    def build(self, input_shape: Any = None) -> None:
        with tf.init_scope():  # the first call may come from inside a graph
            self.w = {
                name: [keras.Variable(x, name=name) for x in in_keras_layout(name, tensors)]
                for name, tensors in self.read().items()
            }

    def current(self, keep: bool = False) -> Weights:
        """In the published layout. With `keep`, what is read from the file stays in memory."""
        if self.built:
            return {name: in_published_layout(variables) for name, variables in self.w.items()}
        return self._kept if keep else self.read()

    @functools.cached_property
    def _kept(self) -> Weights:
        return self.read()


class VisionTransformer(Encoder):
    """`readers` give the weights of the embedding, of each block, and of the last norm."""

    def __init__(
        self,
        name: str,
        architecture: Architecture,
        readers: Sequence[Reader],
        checksum: str,
        source: Path | None,
    ) -> None:
        embedding = readers[0]()
        width, patch_values = embedding["patches"][0].shape
        side = math.isqrt(embedding["positions"][0].shape[-2])
        width *= len(architecture.taps) + architecture.with_class_token
        size = side * math.isqrt(patch_values // 3)
        super().__init__(name, size, (side, side, width), checksum, source)
        self.architecture = architecture
        names = ["embedding", *(f"block_{i}" for i in range(len(readers) - 2)), "norm"]
        self.parts = list(map(Part, readers, names))
        if tf.distribute.has_strategy():  # its variables must be made in its scope
            self.build()

    def grids(self, pixels: tf.Tensor, linear: Callable = linear) -> tf.Tensor:
        return self._through(
            [pixels], self._functions(functools.partial(block, linear=linear)), map
        )

    def encode_batch(self, photos: Sequence[tf.Tensor]) -> np.ndarray:
        if uses_gpu() and not self.int8:
            return super().encode_batch(photos)
        # After a full batch more may come. That repays keeping the weights, and compiling.
        is_full = len(photos) >= BATCH_SIZE and not self.int8
        function, size = (compiled(block), 4) if is_full and self.xla else (traced_block, 1)
        blocks = self._int8_blocks if self.int8 else self._functions(function, keep=is_full)
        batches = list(map(tf.stack, chunked(photos, size)))
        return self._through(batches, blocks, on_each_core).numpy()

    def _functions(self, function: Callable, keep: bool = False) -> Iterable[Forward]:
        for part in self.parts[1:-1]:
            yield functools.partial(
                function, w=part.current(keep), tanh_gelu=self.architecture.tanh_gelu
            )

    @functools.cached_property
    def _int8_blocks(self) -> list[Forward]:
        from .int8 import quantized  # only int8 needs ONNX Runtime loaded

        return [quantized(x.current(), self.architecture.tanh_gelu) for x in self.parts[1:-1]]

    def _through(self, batches: list, blocks: Iterable[Forward], each: Callable) -> tf.Tensor:
        """The grids of all the batches. They take turns in a block, while its weights are here."""
        shape, first, last = self.architecture, self.parts[0].current(), self.parts[-1].current()
        tokens, tapped = each(lambda pixels: _embedded(pixels, first, shape), batches), {}
        for number, run in enumerate(blocks, 1):
            tokens = list(each(run, tokens))
            if number in shape.taps:
                tapped[number] = tokens
        by_batch = zip(*(tapped[tap] for tap in shape.taps), strict=True)
        return tf.concat(list(each(lambda taps: _grid(taps, last, shape), by_batch)), axis=0)

    def blocks(self) -> list:
        self.build()
        _, *blocks, last, norm = (part.weights for part in self.parts)
        return [*blocks, last + norm]

    def frozen(self, rotated: bool = False) -> Forward:
        """Its weights are variables, since an export would copy constants many times over."""
        weights = [part.current() for part in self.parts]
        if rotated:
            weights[1:-1] = map(with_rotated_kernels, weights[1:-1])
        weights = tf.nest.map_structure(functools.partial(tf.Variable, trainable=False), weights)
        twin = self.twin([w.copy for w in weights])
        return functools.partial(twin.grids, linear=rotated_linear if rotated else linear)

    def twin(self, readers: Sequence[Reader] = ()) -> Self:
        readers = readers or [part.current for part in self.parts]
        return type(self)(self.full_name, self.architecture, readers, self.checksum, self.source)


@tf.function(autograph=False)
def _embedded(pixels: tf.Tensor, w: Weights, architecture: Architecture) -> tf.Tensor:
    """A token for each patch, after the class token if there is one."""
    kernel, bias = w["patches"]
    width, values = kernel.shape
    patch = math.isqrt(values // 3)
    side = pixels.shape[1] // patch
    rows = tf.reshape(architecture.normalize(pixels), [-1, patch, side, 3 * patch])
    # With one product, this is the patch convolution.
    patches = tf.reshape(tf.transpose(rows, [0, 2, 1, 3]), [-1, values])
    tokens = tf.reshape(linear(patches, kernel, bias), [-1, side**2, width])
    for class_token in w.get("class_token", ()):
        tokens = tf.concat([tf.zeros_like(tokens[:, :1]) + class_token, tokens], axis=1)
    return tokens + w["positions"][0]


@tf.function(autograph=False)
def _grid(tapped: Sequence[tf.Tensor], w: Weights, architecture: Architecture) -> tf.Tensor:
    """The patches' normalised tokens from each of the tapped blocks, side by side."""
    normed = [layer_norm(tokens, *w["norm"]) for tokens in tapped]
    length = math.isqrt(normed[0].shape[1]) ** 2
    grids = [tokens[:, -length:] for tokens in normed]
    if architecture.with_class_token:
        grids.append(tf.repeat(normed[0][:, :1], length, axis=1))
    return tf.concat(grids, axis=-1)


def flat_patches(embedding: Weights) -> Weights:
    """The patch convolution's kernel, (D, 3, patch, patch), as that of a product."""
    kernel, bias = embedding["patches"]
    kernel = tf.reshape(tf.transpose(kernel, [0, 2, 3, 1]), [len(bias), -1])
    return {**embedding, "patches": [kernel, bias]}


def in_keras_layout(name: str, tensors: Sequence[Any]) -> Sequence[Any]:
    """As keras-hub has a layer's weights. Run folders and checksums hold them so."""
    if not _is_product(tensors):
        return tensors
    kernel, bias = tf.transpose(tensors[0]), tensors[1]
    if name in QUERY_KEY_VALUE:
        return [tf.reshape(x, [*x.shape[:-1], -1, HEAD_WIDTH]) for x in (kernel, bias)]
    return [tf.reshape(kernel, [-1, HEAD_WIDTH, len(bias)]) if name == "output" else kernel, bias]


def in_published_layout(variables: Sequence[Any]) -> Sequence[Any]:
    tensors = list(map(tf.convert_to_tensor, variables))
    if not _is_product(tensors):
        return tensors
    bias = tf.reshape(tensors[1], [-1])
    return [tf.transpose(tf.reshape(tensors[0], [-1, *bias.shape])), bias]


def checksum_of(readers: Sequence[Reader], file: Path, model: str) -> str:
    def compute(_: Path) -> str:
        layers = (in_keras_layout(*layer) for read in readers for layer in read().items())
        return checksums.of_arrays(x for layer in layers for x in layer)

    with checksums.remembered(model, compute) as checksum:
        return checksum(file)


def _is_product(tensors: Sequence[Any]) -> bool:
    return len(tensors) == 2 and len(tensors[0].shape) > 1
