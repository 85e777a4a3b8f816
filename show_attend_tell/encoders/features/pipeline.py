"""Photos and captions → `tf.data` batches of (features, captions)."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from ...datasets.photos.read_ahead import one_ahead
from ...datasets.text.tokens import NULL
from ...datasets.text.vocabulary import Vocabulary
from ...support.progress import progress
from .batching import plan_by_count
from .inputs import Inputs

# XLA compiles anew for each shape, so lengths are rounded up. Without XLA, padding is skipped.
LENGTH_MULTIPLE = 4


class Batches:
    """Batches of `batch_size` photos, each with up to `captions_per_photo` captions.

    A photo with more captions appears more than once. With `by_count`, a batch's photos all have
    the same number, and it has more of them the fewer that is. Otherwise `<NULL>` fills the rows.
    An epoch's order depends on `seed` and its number alone, so a run can resume in the middle of
    one. Without a seed, the order is fixed. Captions past `max_words` are cut, and get no `<END>`.
    Photos with fewer than `min_captions` are left out, unless all have fewer.

    With `bucket`, a batch holds captions of like length. Where a picture's mean gives away its
    caption's length, as in `shapes`, the model would learn to read that from the batch statistics.
    """

    def __init__(
        self,
        inputs: Inputs,
        vocabulary: Vocabulary,
        batch_size: int = 16,
        captions_per_photo: int = 5,
        max_words: int = 50,
        seed: int | None = None,
        bucket: bool = True,
        by_count: bool = True,
        min_captions: int = 1,
    ) -> None:
        self.inputs = inputs
        self.batch_size = batch_size
        self.seed = seed
        self.bucket = bucket
        group = min(captions_per_photo, max(len(example.captions) for example in inputs.examples))
        rows = [
            (photo, example.captions[start : start + group])
            for photo, example in enumerate(inputs.examples)
            for start in range(0, len(example.captions) - min(min_captions, group) + 1, group)
        ]
        self._photos = np.array([photo for photo, _ in rows])
        self._counts = np.array([len(captions) if by_count else group for _, captions in rows])
        self._captions = np.zeros((len(rows), group, _padded(max_words + 2)), np.int32)
        for row, (_, captions) in enumerate(progress(rows, "Tokenising", unit="photo")):
            for number, ids in enumerate(map(vocabulary.encode, captions)):
                length = max_words + 1 if len(ids) > max_words + 2 else len(ids)
                self._captions[row, number, :length] = ids[:length]
        self._lengths = (self._captions != NULL).sum(-1).max(-1)

    def __len__(self) -> int:
        return len(self._plan(None))

    def dataset(self) -> tf.data.Dataset:
        """A data set for `model.fit`, which starts a new epoch each time it is iterated."""
        epochs, count = itertools.count(), None if np.ptp(self._counts) else self._counts[0]
        signature = (
            tf.TensorSpec([None, *self.inputs.shape], self.inputs.dtype),
            tf.TensorSpec([None, count, None], tf.int32),
        )
        dataset = tf.data.Dataset.from_generator(
            lambda: self.epoch(next(epochs)), output_signature=signature
        )
        return dataset.apply(tf.data.experimental.assert_cardinality(len(self))).prefetch(1)

    def epoch(
        self, number: int, start: int = 0, worker: int = 0, num_workers: int = 1
    ) -> Iterator[tuple[tf.Tensor, tf.Tensor]]:
        """One worker's share of each batch of an epoch, from batch `start` on. It reads ahead."""
        random = None if self.seed is None else np.random.default_rng([self.seed, number])
        batches, flipped = self._plan(random), np.zeros(len(self._photos), bool)
        if self.inputs.flip and random:
            flipped = random.random(len(flipped)) < 0.5

        def read(batch: np.ndarray) -> tuple[tf.Tensor, tf.Tensor]:
            rows, length = batch[worker::num_workers], _padded(self._lengths[batch].max())
            features = self.inputs.read(self._photos[rows], flipped[rows].tolist())
            captions = self._captions[rows, : self._counts[batch[0]], :length]
            return tf.constant(features), tf.constant(captions)

        return one_ahead(read, batches[start:])

    def _plan(self, random: np.random.Generator | None) -> list[np.ndarray]:
        return plan_by_count(self._lengths * self.bucket, self._counts, self.batch_size, random)


def _padded(length: int) -> int:
    return 1 + LENGTH_MULTIPLE * math.ceil((length - 1) / LENGTH_MULTIPLE)
