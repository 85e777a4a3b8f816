"""What the model reads for a split's photos: cached grids, or pixels if the encoder learns too."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...datasets.dataset import Example
from ...datasets.photos.read_ahead import read_in_batches
from ...datasets.photos.reading import read_photo
from ...support.errors import InputError
from ...support.progress import progress, say
from .. import Encoder
from .cache import FeatureCache


class Inputs:
    """The examples whose photos can be read. The others are named, and counted in `unreadable`."""

    shape: tuple[int, ...]
    dtype: str

    def __init__(self, examples: Sequence[Example], outcomes: Iterable[Any], flip: bool) -> None:
        self.flip = flip
        self.examples: list[Example] = []
        self.unreadable: list[str] = []
        for example, outcome in zip(examples, outcomes, strict=True):
            if isinstance(outcome, InputError):
                say(f"Skipped {outcome}")
                self.unreadable.append(str(outcome))
            else:
                self.examples.append(example)

    def read(self, indices: Iterable[int], flipped: Iterable[bool] = ()) -> np.ndarray:
        return self._read(itertools.zip_longest(indices, flipped, fillvalue=False))

    def _read(self, wanted: Iterable[tuple]) -> np.ndarray:
        raise NotImplementedError


class CachedGrids(Inputs):
    dtype = "float16"

    def __init__(self, examples: Sequence[Example], encoder: Encoder, flip: bool = False) -> None:
        self.shape = encoder.dim_feature
        self._cache = FeatureCache(encoder)
        outcomes = self._cache.fill([example.photo for example in examples])
        super().__init__(examples, outcomes, flip)
        self._places: list[list] = [[x for x in outcomes if not isinstance(x, InputError)]]
        if flip:
            self._places.append(self._cache.fill([e.photo for e in self.examples], flip=True))

    def _read(self, wanted: Iterable[tuple]) -> np.ndarray:
        return self._cache.read([self._places[flipped][index] for index, flipped in wanted])


class ResizedPhotos(Inputs):
    dtype = "float32"

    def __init__(self, examples: Sequence[Example], encoder: Encoder, flip: bool = False) -> None:
        self.shape = (encoder.image_size, encoder.image_size, 3)
        self._resize = encoder.resize
        checked = progress(examples, "Checking photos", unit="photo")
        outcomes = read_in_batches(lambda example: read_photo(example.photo).shape, checked, 4)
        super().__init__(examples, itertools.chain(*outcomes), flip)

    def _read(self, wanted: Iterable[tuple]) -> np.ndarray:
        photos = [
            self._resize(read_photo(self.examples[index].photo))[:, :: -1 if flipped else 1]
            for index, flipped in wanted
        ]
        return np.array(photos, self.dtype).reshape(-1, *self.shape)  # a worker may get none
