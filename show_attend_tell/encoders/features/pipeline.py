"""Photos and captions → `tf.data` batches of (features, captions)."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import tensorflow as tf

from ...datasets.text.tokens import NULL
from ...datasets.text.vocabulary import Vocabulary
from ...support.errors import InputError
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
        counts = [len(example.captions) for example in inputs.examples]
        group = min(captions_per_photo, max(counts))
        self._photos = np.repeat(np.arange(len(counts)), [math.ceil(n / group) for n in counts])
        self._captions = np.zeros((len(self._photos), group, _padded(max_words + 2)), np.int32)
        rows = iter(self._captions)
        for example in progress(inputs.examples, "Tokenising", unit="photo"):
            for start in range(0, len(example.captions), group):
                for row, caption in zip(next(rows), example.captions[start:], strict=False):
                    ids = vocabulary.encode(caption)
                    ids = ids[: max_words + 1] if len(ids) > max_words + 2 else ids
                    row[: len(ids)] = ids
        enough = self._captions.any(-1).sum(-1) >= min(min_captions, group)
        self._photos, self._captions = self._photos[enough], self._captions[enough]
        self._lengths = (self._captions != NULL).sum(-1).max(-1)
        self._counts = (
            self._captions.any(-1).sum(-1) if by_count else np.full(len(self._photos), group)
        )
        self._length = len(self._plan(None))

    def __len__(self) -> int:
        return self._length

    def dataset(self) -> tf.data.Dataset:
        """A data set for `model.fit`, which starts a new epoch each time it is iterated."""
        epochs = itertools.count()
        dataset = self._prefetched(lambda: self._generate(next(epochs), 0, 0, 1))
        return dataset.apply(tf.data.experimental.assert_cardinality(len(self)))

    def epoch(
        self, number: int, start: int = 0, worker: int = 0, num_workers: int = 1
    ) -> Iterator[tuple[tf.Tensor, tf.Tensor]]:
        """One worker's share of each batch of an epoch, from batch `start` on."""
        errors = []

        def generate() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            try:
                yield from self._generate(number, start, worker, num_workers)
            except (InputError, OSError) as error:  # tf.data would bury it in one of its own
                errors.append(error)

        yield from self._prefetched(generate)
        if errors:
            raise errors[0]

    def _generate(
        self, number: int, start: int, worker: int, num_workers: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        random = None if self.seed is None else np.random.default_rng([self.seed, number])
        batches = self._plan(random)
        flipped = np.zeros(len(self._photos), bool)
        if self.inputs.flip and random is not None:
            flipped = random.random(len(flipped)) < 0.5
        for batch in batches[start:]:
            length = _padded(self._lengths[batch].max())
            rows = batch[worker::num_workers]
            features = self.inputs.read(self._photos[rows].tolist(), flipped[rows].tolist())
            yield features, self._captions[rows, : self._counts[batch[0]], :length]

    def _plan(self, random: np.random.Generator | None) -> list[np.ndarray]:
        return plan_by_count(self._lengths * self.bucket, self._counts, self.batch_size, random)

    def _prefetched(self, generate: object) -> tf.data.Dataset:
        count = int(self._counts[0]) if np.ptp(self._counts) == 0 else None
        signature = (
            tf.TensorSpec([None, *self.inputs.shape], self.inputs.dtype),
            tf.TensorSpec([None, count, None], tf.int32),
        )
        return tf.data.Dataset.from_generator(generate, output_signature=signature).prefetch(2)


def _padded(length: int) -> int:
    return 1 + LENGTH_MULTIPLE * math.ceil((length - 1) / LENGTH_MULTIPLE)
