"""A way to get a number of photos from files to grids. `Encoder.plan` chooses it."""

import dataclasses
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from ..datasets.photos.read_ahead import one_ahead, read_in_batches
from ..datasets.photos.reading import Photo, Upright, read_upright
from ..support.errors import InputError

BATCH_SIZE = 8


@dataclasses.dataclass(frozen=True)
class Plan:
    description: str  # to follow the word "Encoding"
    resize: Callable[[np.ndarray], tf.Tensor]
    encode: Callable[[list[tf.Tensor]], np.ndarray]
    least_side: int | None = None  # a JPEG may be decoded at a size down to this

    @property
    def takes_shortcuts(self) -> bool:
        """Whether asking for an exact plan would give other grids."""
        return self.least_side is not None

    def batches(
        self, photos: Iterable[Photo], keep: Callable[[Photo, Upright], Any]
    ) -> Iterator[tuple[list[Any], np.ndarray]]:
        """What `keep` makes of each photo of a batch, and the grids of those that could be read.

        A photo that could not has its InputError in the list. While the caller works on one batch,
        the next is encoded and the one after it is read.
        """
        load = functools.partial(self._load, keep)
        return one_ahead(self._encoded, read_in_batches(load, photos, BATCH_SIZE))

    def _load(self, keep: Callable[[Photo, Upright], Any], photo: Photo) -> tuple[Any, tf.Tensor]:
        upright = read_upright(photo, self.least_side)
        return keep(photo, upright), self.resize(upright.pixels)

    def _encoded(self, batch: list[Any]) -> tuple[list[Any], np.ndarray]:
        grids = self.encode([x[1] for x in batch if not isinstance(x, InputError)])
        return [x if isinstance(x, InputError) else x[0] for x in batch], grids
