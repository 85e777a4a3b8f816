"""A photo → a grid of feature vectors."""

import copy
import functools
import hashlib
import warnings
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..datasets.photos.read_ahead import read_in_batches
from ..datasets.photos.reading import Photo, read_photo
from ..layers.serialization import unnumbered
from ..support.errors import InputError
from ..support.hardware import uses_gpu
from ..support.tensorflow_setup import onednn_is_on
from ..support.xla import xla_function, xla_is_welcome
from . import from_keras
from .network import Forward, Network, checksum
from .plan import BATCH_SIZE, Plan
from .resizing import resized
from .runtimes import xla
from .runtimes.streamed import streamed

# Goes up whenever the same encoder would give other grids for the same photo.
PREPROCESSING = "squash-bicubic-antialias-1"
INT8_RECIPE = "int8-3"  # likewise
# From so many photos on, each saves more time than it takes to set up.
WORTH_INT8 = 32
WORTH_COMPILING = 100


class Encoder:
    """Resizes, normalises and encodes photos, in the same way for training, captioning and serving.

    Get one from `load_encoder` or `Encoder.from_keras`. `dim_feature` is a grid's shape, (L, D).
    Set `xla` to False, and it compiles nothing.
    """

    def __init__(self, name: str, network: Network, weights_file: str | None = None) -> None:
        self.name = name
        self.network = network
        self.weights_file = weights_file
        self.image_size = network.image_size
        self.checksum = network.checksum
        self.grid_shape = network.shape[:2]
        self.dim_feature = (network.shape[0] * network.shape[1], network.shape[2])
        self.tuned_blocks = 0
        self.int8 = False
        self.xla = True

    @classmethod
    def from_keras(
        cls, network: keras.Layer, image_size: int = 224, preprocess: Callable | None = None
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
        return cls(from_keras.NAME, from_keras.wrapped(network, image_size, preprocess))

    def __repr__(self) -> str:
        return f"<Encoder {self.name}: {self.image_size} px → {self.dim_feature}>"

    @property
    def grid_side(self) -> int:
        return self.grid_shape[1]

    def in_int8(self) -> "Encoder":
        """A twin that multiplies in 8 bits on the CPU: faster, and nearly the same."""
        if not self.network.rewritten:
            raise InputError(f"int8 is for SigLIP 2 and DINOv2, and the encoder is {self.name}")
        twin = copy.copy(self)
        twin.int8 = True
        return twin

    def plan(self, count: int, exact: bool = False) -> Plan:
        """The soonest way through `count` photos. It stays in float if they are few, or if `exact`.

        Otherwise, on a CPU, a published SigLIP 2 or DINOv2 multiplies in 8 bits, and a JPEG is
        decoded at no more than it takes to keep twice the encoder's size.
        """
        if exact and self.int8:
            raise InputError("int8 is not exact: ask for only one of them")
        has_shortcuts = self.network.rewritten and not (self.int8 or self.tuned_blocks)
        if has_shortcuts and count >= WORTH_INT8 and not (exact or uses_gpu()):
            encode = self._int8_twin.encode_batch
            return Plan("in int8, with JPEGs read small", self.resize, encode, 2 * self.image_size)
        encode = functools.partial(self.encode_batch, many=count >= WORTH_COMPILING)
        return Plan("in int8" if self.int8 else "in float32", self.resize, encode)

    def resize(self, pixels: tf.Tensor) -> tf.Tensor:
        """Squash RGB (height, width, 3) to (S, S, 3). A crop would hide what the caption names."""
        return resized(tf.convert_to_tensor(pixels)[None], self.image_size)[0]

    def __call__(self, resized: tf.Tensor) -> tf.Tensor:
        """Resized photos (N, S, S, 3) → grids (N, L, D)."""
        resized = tf.cast(resized, tf.float32)
        if self.int8:
            return self._in_int8(resized)
        if self.network.rewritten:  # a few large products, which a graph would only delay
            return self.network.forward(resized)
        return (self.learning if self.tuned_blocks else self._graph)(resized)

    def encode(self, photos: Iterable[Photo]) -> np.ndarray:
        """Grids (N, L, D) of a few photos."""
        return self(tf.stack([self.resize(read_photo(photo)) for photo in photos])).numpy()

    def encode_each(
        self, photos: Iterable[Photo], flip: bool = False
    ) -> Iterator[np.ndarray | InputError]:
        """Each photo's grid, or why it has none. Built for many: it compiles, and reads ahead."""

        def load(photo: Photo) -> tf.Tensor:
            resized = self.resize(read_photo(photo))
            return resized[:, ::-1] if flip else resized

        for batch in read_in_batches(load, photos, BATCH_SIZE):
            grids = iter(self.encode_batch([x for x in batch if not isinstance(x, InputError)]))
            yield from (x if isinstance(x, InputError) else next(grids) for x in batch)

    def encode_batch(self, resized: list[tf.Tensor], many: bool = True) -> np.ndarray:
        """Grids of up to BATCH_SIZE resized photos. Compiling pays only if `many` are to come."""
        if not resized:
            return np.zeros((0, *self.dim_feature), np.float32)
        if self.network.rewritten and not (many or self.int8):
            pixels = tf.cast(tf.stack(resized), tf.float32)
            return self.network.rewritten(streamed)(pixels).numpy()
        if not many or self.int8 or self.tuned_blocks:
            return self(tf.stack(resized)).numpy()
        # One shape, so that it compiles once and a photo's grid never depends on its company.
        padded = resized + resized[-1:] * (BATCH_SIZE - len(resized))
        forward = self._compiled if self.network.prefers_xla and self._may_compile else self._graph
        return np.asarray(forward(tf.stack(padded)))[: len(resized)]

    @property
    def learning(self) -> Forward:
        """The network for when its weights change. XLA has no slow path for a variable kernel."""
        if self.network.rewritten:
            return self.network.forward
        if self._may_compile:
            return self._compiled_for_learning
        if onednn_is_on() and not uses_gpu() and any(w.ndim == 4 for w in self.network.weights):
            warnings.warn(
                "Without XLA, oneDNN can make the convolutions of a fine-tuned encoder a thousand "
                "times slower. Set TF_ENABLE_ONEDNN_OPTS=0.",
                stacklevel=1,
            )
        return self.network.forward

    @property
    def _may_compile(self) -> bool:
        return self.xla and xla_is_welcome()

    @functools.cached_property
    def _compiled_for_learning(self) -> Forward:
        forward = xla_function(self.network.forward)
        return xla.in_few_shapes(forward, BATCH_SIZE) if uses_gpu() else forward

    @functools.cached_property
    def _graph(self) -> Forward:
        spec = tf.TensorSpec([None, self.image_size, self.image_size, 3])
        return tf.function(self.network.frozen, input_signature=[spec], autograph=False)

    @functools.cached_property
    def _compiled(self) -> Forward:
        return xla.compiled(self.network, BATCH_SIZE)

    @functools.cached_property
    def _int8_twin(self) -> "Encoder":
        return self.in_int8()

    @functools.cached_property
    def _in_int8(self) -> Forward:
        from .runtimes import int8  # only int8 needs ONNX Runtime loaded

        return int8.quantized(self.network, BATCH_SIZE)

    def photo_head(self) -> Forward | None:
        """The function from grids to SigLIP 2's vectors of the photos, if that tower is here."""
        return self.network.photo_head() if self.network.photo_head else None

    def tuned_weights(self) -> list[keras.Variable]:
        """The weights of the last `tuned_blocks` blocks, and of whatever follows them."""
        return self.network.last_blocks(self.tuned_blocks)

    def check_storable(self) -> None:
        """Refuse now what a run folder could not bring back."""
        if saved := self.network.record.get("keras"):
            from_keras.check_storable(saved, self.image_size)

    def describe(self) -> dict[str, Any]:
        """What a run folder records of its encoder."""
        return {
            "name": self.name,
            "weights_file": self.weights_file,
            "checksum": self.checksum,
            "image_size": self.image_size,
            "preprocessing": PREPROCESSING,
            "tuned_blocks": self.tuned_blocks,
            **self.network.record,
        }

    def fingerprint(self) -> str:
        """Changes whenever the grids would."""
        facts = self.describe()
        parts = [facts[key] for key in ("name", "checksum", "image_size", "preprocessing")]
        parts.append(checksum(weight.numpy() for weight in self.tuned_weights()))
        parts += [unnumbered(facts["keras"])] if "keras" in facts else []
        parts += [INT8_RECIPE] * self.int8
        return hashlib.sha256(repr(tuple(parts)).encode()).hexdigest()
