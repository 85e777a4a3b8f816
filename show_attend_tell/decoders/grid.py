"""A photo's grid, on its way from the encoder to a decoder."""

from typing import Any, NamedTuple, TypeAlias

import tensorflow as tf

from ..layers.ops import zero_padding
from ..layers.relu_dot import fusable
from .rows import Rows

# (photos, L, D), perhaps with a mask
Features: TypeAlias = tf.Tensor | tuple[tf.Tensor, tf.Tensor | None]


class Grid(NamedTuple):
    features: tf.Tensor  # a: (N, L, D)
    projected: tf.Tensor | None  # p: (N, L, A)
    mask: tf.Tensor | None  # (N, L), if sets are of uneven size

    def only_real(self, x: tf.Tensor) -> tf.Tensor:
        """(captions, L), with zeros at the locations that each one's photo lacks."""
        if self.mask is None:
            return x
        times = tf.shape(x)[0] // tf.maximum(tf.shape(self.mask)[0], 1)
        return tf.where(Rows(tf.shape(self.mask)[0], times).of_photos(self.mask), x, 0.0)

    def by_photo(self, x: tf.Tensor) -> tf.Tensor:
        """Here each row has a grid of its own. Compare `SharedGrid`."""
        return x

    def by_row(self, x: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
        return x


class SharedGrid:
    """Each photo's grid once, for all its rows. It is no nest, so a loop leaves it as it is."""

    def __init__(self, grid: Grid, rows: Rows) -> None:
        self.features, self.mask = grid.features, grid.mask
        self.fuses = rows.fuses and grid.features.shape[1] is not None
        self.projected = fusable(grid.projected) if self.fuses else grid.projected
        self.by_photo, self.by_row = rows.by_photo, rows.by_row


class Start(NamedTuple):
    """A batch of photos, ready for its first word."""

    grid: Grid  # for the loss
    photo: Any  # these two are the decoder's own
    state: Any


def split_mask(features: Features, expected: tuple) -> tuple[tf.Tensor, Any]:
    """The features, with zeros for padding, and their mask or None."""
    is_pair = isinstance(features, (tuple, list)) and len(features) == 2
    is_pair = is_pair and len(getattr(features[0], "shape", ())) == 3
    features, mask = features if is_pair else (features, None)
    features = tf.convert_to_tensor(features)
    if not features.shape.is_compatible_with([None, *expected]):
        raise ValueError(
            f"features have the shape {tuple(features.shape)}, but this model takes "
            f"(photos, {expected[0] or 'any number'}, {expected[1]})"
        )
    if mask is not None:
        mask = tf.cast(mask, tf.bool)
        if not mask.shape.is_compatible_with(features.shape[:2]):
            raise ValueError(
                f"the mask has the shape {tuple(mask.shape)}, and the features {features.shape}"
            )
    return zero_padding(tf.ensure_shape(features, [None, *expected]), mask), mask
