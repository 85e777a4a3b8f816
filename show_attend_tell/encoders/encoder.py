"""A photo → a grid of feature vectors. `KerasEncoder` does that with any Keras network."""

import functools
import hashlib
import itertools
import math
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..datasets.photos.read_ahead import read_in_batches
from ..datasets.photos.reading import Photo, read_photo
from ..layers.serialization import from_json, to_json, unnumbered
from ..support.errors import InputError
from ..support.hardware import on_each_core, uses_gpu
from ..support.xla import xla_function
from . import checksums, preprocessing
from .downloads import WEIGHTS
from .resizing import resized

# Goes up whenever the same encoder would give other grids for the same photo.
PREPROCESSING = "squash-bicubic-antialias-1"
INT8_RECIPE = "int8-3"  # likewise
BATCH_SIZE = 16

_BLOCK = re.compile(r".*?(?:block|layer|encoder)s?_?\d+")

Forward = Callable[[tf.Tensor], tf.Tensor]


class Encoder(keras.layers.Layer):
    """A layer from resized photos (N, S, S, 3), RGB from 0 to 255, to grids (N, L, D).

    Get one from `load_encoder` or `Encoder.from_keras`. `encode` takes photos in place of pixels.
    `dim_feature` is a grid's shape, (L, D). Set `xla` to False, and it compiles nothing.

    Args:
        full_name: what `load_encoder` knows it by. A layer's `name` cannot hold "+" or "/".
        image_size: S.
        shape: the grid's rows and columns, and D.
        checksum: of the weights as they were published.
        source: the file or the folder of those weights.
    """

    parts: Sequence[Any] = ()  # the layers whose variables are made on the first call
    record: Mapping[str, Any] = {}  # what else a run folder must keep to get it back
    weights_file: str | None = None  # the local copy that the user named
    tuned_blocks = 0
    int8 = False
    xla = True

    def __init__(
        self,
        full_name: str,
        image_size: int,
        shape: Sequence[int],
        checksum: str,
        source: Path | None = None,
    ) -> None:
        super().__init__(name=re.sub(r"[^A-Za-z0-9.-]+", "_", full_name), dtype="float32")
        self.full_name = full_name
        self.image_size = image_size
        self.checksum = checksum
        self.source = source
        rows, columns, width = shape
        self.grid_shape = rows, columns
        self.dim_feature = rows * columns, width

    @staticmethod
    def from_keras(
        network: keras.Layer, image_size: int = 224, preprocess: Callable | None = None
    ) -> "Encoder":
        """Any Keras network as an encoder. A run folder keeps its layers and its weights.

        Args:
            network: gives a feature map (N, rows, columns, D) or a sequence (N, L, D). Attention
                over a sequence is drawn as a square, so leave a class token out.
            image_size: the side of the square that photos are squashed to.
            preprocess: turns RGB from 0 to 255 into the network's input. A function that does
                more than scale, shift and reorder the channels must be a Keras layer, or be
                registered with Keras, for a run folder to keep it.

        >>> network = keras.Sequential([keras.layers.Conv2D(8, 4, strides=4)])
        >>> Encoder.from_keras(network, image_size=28, preprocess=lambda x: x / 255).dim_feature
        (49, 8)
        """
        if not isinstance(network, keras.Layer):
            raise InputError(f"the network is {network!r}, and must be a Keras model or layer")
        function, step = preprocessing.storable(preprocess, image_size)
        return KerasEncoder("keras", network, image_size, function, step=step)

    def __repr__(self) -> str:
        return f"<Encoder {self.full_name}: {self.image_size} px → {self.dim_feature}>"

    __str__ = __repr__

    def build(self, input_shape: Any = None) -> None:
        for part in self.parts:
            if not part.built:
                part.build()

    def call(self, pixels: tf.Tensor) -> tf.Tensor:
        return self.grids(tf.cast(pixels, tf.float32))

    def grids(self, pixels: tf.Tensor) -> tf.Tensor:
        """What each kind of encoder defines: float pixels → grids."""
        raise NotImplementedError

    def resize(self, pixels: tf.Tensor) -> tf.Tensor:
        """Squash RGB (height, width, 3) to (S, S, 3). A crop would hide what the caption names."""
        return resized(tf.convert_to_tensor(pixels), self.image_size)

    def encode(self, photos: Iterable[Photo]) -> np.ndarray:
        """Grids (N, L, D) of a few photos."""
        return self.encode_batch([self.resize(read_photo(photo)) for photo in photos])

    def encode_each(self, photos: Iterable[Photo], flip: bool = False) -> Iterator[Any]:
        """Each photo's grid, or the InputError that says why it has none. It reads ahead."""

        def load(photo: Photo) -> tf.Tensor:
            return self.resize(read_photo(photo))[:, :: -1 if flip else 1]

        for batch in read_in_batches(load, photos, BATCH_SIZE):
            yield from where_readable(self.encode_batch, batch)

    def encode_batch(self, photos: Sequence[tf.Tensor]) -> np.ndarray:
        """Grids of resized photos. None depends on its company by more than float32's rounding."""
        size = BATCH_SIZE if uses_gpu() else 1
        padded = [*photos, *[photos[0]] * (-len(photos) % size)]
        forward = self if self.tuned_blocks else self._graph
        grids = on_each_core(forward, tf.split(tf.stack(padded), len(padded) // size))
        return np.concatenate(grids)[: len(photos)]

    @functools.cached_property
    def _graph(self) -> Forward:
        return tf.function(self.frozen(), autograph=False)

    def frozen(self, rotated: bool = False) -> Forward:
        """`grids` for a graph that trains nothing, such as an export.

        Convolutions' kernels are constants there. With oneDNN, a convolution whose kernel is a
        variable can be a thousand times slower. A `rotated` transformer is fit for 8 bits.
        """
        kernels = [(w, w.numpy()) for w in self.weights if w.ndim == 4]

        def forward(pixels: tf.Tensor) -> tf.Tensor:
            with keras.StatelessScope(kernels):
                return self.grids(pixels)

        return forward

    def in_int8(self) -> "Encoder":
        """A twin whose `encode` multiplies in 8 bits on the CPU: faster, and nearly the same."""
        twin = self.twin()
        twin.int8, twin.tuned_blocks, twin.weights_file = True, self.tuned_blocks, self.weights_file
        return twin

    def twin(self) -> "Encoder":
        raise InputError(f"int8 is for SigLIP 2 and DINOv2, and the encoder is {self.full_name}")

    def photo_head(self) -> Forward | None:
        """The function from grids to SigLIP 2's vectors of the photos, if that tower is here."""
        return None

    def tuned_weights(self) -> list[keras.Variable]:
        """The weights of the last `tuned_blocks` blocks, and of whatever follows them."""
        count, blocks = self.tuned_blocks, self.blocks() if self.tuned_blocks else []
        if count > len(blocks):
            raise InputError(f"cannot fine-tune {count} of the encoder's {len(blocks)} blocks")
        return tf.nest.flatten(blocks[-count:])

    def blocks(self) -> list:
        """The trainable weights of each block. The last has those that follow it too."""
        weights = [w for w in self.weights if w.trainable]
        names = [match and match[0] for match in (_BLOCK.match(w.path) for w in weights)]
        if not any(names):  # then each layer is one
            names = [w.path.rpartition("/")[0] for w in weights]
        starts = sorted({names.index(name) for name in names if name})
        return [weights[start:end] for start, end in itertools.pairwise([*starts, None])]

    def copy_to(self, folder: Path) -> Path:
        """Write the published weights into a folder. Returns the path to load them from."""
        folder.mkdir(parents=True, exist_ok=True)
        if self.source and self.source.is_dir():
            shutil.copytree(self.source, folder, dirs_exist_ok=True)
        elif self.source:
            shutil.copyfile(self.source, folder / WEIGHTS)
        elif self.weights:
            raise InputError(
                f"the files of {self.full_name} are not here: give them as --encoder-weights"
            )
        return folder

    def check_storable(self) -> None:
        """Refuse now what a run folder could not bring back."""
        if "keras" in self.record:
            restored(self.describe())

    def describe(self) -> dict[str, Any]:
        """What a run folder records of its encoder."""
        return {
            "name": self.full_name,
            "weights_file": self.weights_file,
            "checksum": self.checksum,
            "image_size": self.image_size,
            "preprocessing": PREPROCESSING,
            "tuned_blocks": self.tuned_blocks,
            **self.record,
        }

    def fingerprint(self) -> str:
        """Changes whenever the grids would."""
        facts = self.describe()
        parts = [facts[key] for key in ("name", "checksum", "image_size", "preprocessing")]
        parts.append(checksums.of_arrays(w.numpy() for w in self.tuned_weights()))
        parts += [unnumbered(facts["keras"])] if "keras" in facts else []
        parts += [INT8_RECIPE] * self.int8
        return hashlib.sha256(repr(tuple(parts)).encode()).hexdigest()


class KerasEncoder(Encoder):
    """`network(preprocess(pixels))`, which is a feature map (N, rows, columns, D) or a sequence.

    `step` describes `preprocess`, for a network that a run folder must keep whole.
    """

    def __init__(
        self,
        name: str,
        network: keras.Layer,
        image_size: int,
        preprocess: Callable,
        source: Path | None = None,
        step: Mapping[str, Any] | None = None,
        **record: Any,
    ) -> None:
        try:
            if not network.built:  # its configuration, and so the fingerprint, keeps this shape
                network(preprocess(tf.zeros([1, image_size, image_size, 3])), training=False)
            output = _output_shape(lambda x: network(preprocess(x), training=False), image_size)
            if step:
                record["keras"] = {"network": to_json(network), "preprocess": step}
        except (ValueError, NotImplementedError) as error:
            size = f"{image_size}×{image_size}"
            raise InputError(f"{network.name} is no encoder for {size} RGB: {error}") from None
        super().__init__(name, image_size, output, "", source)
        self.preprocess, self.network, self.record = preprocess, network, MappingProxyType(record)
        # Interpolated position embeddings are computed on loading, so they vary by processor.
        published = (w.numpy() for w in self.weights if "interpolated" not in w.path)
        self.checksum = checksums.of_arrays(published)

    def grids(self, pixels: tf.Tensor) -> tf.Tensor:
        features = self.network(self.preprocess(pixels), training=False)
        return tf.cast(tf.reshape(features, [-1, *self.dim_feature]), tf.float32)

    def call(self, pixels: tf.Tensor) -> tf.Tensor:
        # Kernels that learn cannot be constants, and XLA has no slow path for the others.
        compiles = self.tuned_blocks and self.xla and not uses_gpu()
        return (self._compiled if compiles else self.grids)(tf.cast(pixels, tf.float32))

    @functools.cached_property
    def _compiled(self) -> Forward:
        return xla_function(self.grids)


def restored(saved: Mapping[str, Any]) -> Encoder:
    """A user's network from its description, with new weights."""
    network, step = from_json(saved["keras"]["network"]), saved["keras"]["preprocess"]
    preprocess = preprocessing.restored(step)
    encoder = KerasEncoder("keras", network, saved["image_size"], preprocess, step=step)
    encoder.checksum = saved["checksum"]  # the run folder's weights may be fine-tuned
    return encoder


def where_readable(work: Callable[[list], Iterable], items: list) -> list:
    """`work` on all the items that are no InputError. Each result takes its item's place."""
    readable = [x for x in items if not isinstance(x, InputError)]
    results = iter(readable and work(readable))
    return [x if isinstance(x, InputError) else next(results) for x in items]


def _output_shape(function: Forward, size: int) -> tuple[int, ...]:
    """Rows, columns and width. A sequence is a square if it can be."""
    graph = tf.function(function, [tf.TensorSpec([None, size, size, 3])], autograph=False)
    shape = graph.get_concrete_function().output_shapes
    if not (isinstance(shape, tf.TensorShape) and shape.rank in (3, 4)):
        raise ValueError(f"it must give one feature map or one sequence, and gives {shape}")
    if shape.rank == 4:
        return tuple(shape[1:])
    _, length, width = shape
    rows = math.isqrt(length) if math.isqrt(length) ** 2 == length else 1
    return rows, length // rows, width
