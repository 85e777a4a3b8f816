"""What the model reads for a split's photos: cached grids, or pixels if the encoder learns too."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...datasets.dataset import Example
from ...datasets.photos.reading import read_photo
from ...support.errors import InputError
from ...support.progress import progress, say
from .. import Encoder
from .cache import FeatureCache


class Inputs:
    """The examples whose photos can be read. The others are named, and counted in `unreadable`."""

    shape: tuple[int, ...]
    dtype: str

    def __init__(self, examples: Sequence[Example], outcomes: Sequence[Any], flip: bool) -> None:
        self.flip = flip
        self.unreadable = [str(x) for x in outcomes if isinstance(x, InputError)]
        for message in self.unreadable:
            say(f"Skipped {message}")
        pairs = zip(examples, outcomes, strict=True)
        self.examples = [example for example, x in pairs if not isinstance(x, InputError)]

    def read(self, indices: Sequence[int], flipped: Sequence[bool] | None = None) -> np.ndarray:
        flags = [False] * len(indices) if flipped is None else flipped
        return self._read(list(zip(indices, map(bool, flags), strict=True)))

    def _read(self, wanted: list[tuple[int, bool]]) -> np.ndarray:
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

    def _read(self, wanted: list[tuple[int, bool]]) -> np.ndarray:
        return self._cache.read([self._places[flipped][index] for index, flipped in wanted])


class ResizedPhotos(Inputs):
    dtype = "float32"

    def __init__(self, examples: Sequence[Example], encoder: Encoder, flip: bool = False) -> None:
        self.shape = (encoder.image_size, encoder.image_size, 3)
        self._encoder = encoder
        checked = progress(examples, "Checking photos", unit="photo")
        super().__init__(examples, [_problem(example) for example in checked], flip)

    def _read(self, wanted: list[tuple[int, bool]]) -> np.ndarray:
        batch = np.empty((len(wanted), *self.shape), self.dtype)
        for row, (index, flipped) in enumerate(wanted):
            resized = self._encoder.resize(read_photo(self.examples[index].photo)).numpy()
            batch[row] = resized[:, ::-1] if flipped else resized
        return batch


def _problem(example: Example) -> InputError | None:
    try:
        read_photo(example.photo)
    except InputError as error:
        return error
    return None
