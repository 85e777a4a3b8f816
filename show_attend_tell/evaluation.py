"""Captioning a whole split, and scoring the captions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from .captioner import Captioner
from .data.inputs import Inputs, ResizedPhotos
from .metrics.scoring import Scores
from .progress import progress

BATCH_SIZE = 64


def grids_of(captioner: Captioner, inputs: Inputs, indices: range) -> tf.Tensor:
    batch = inputs.read(indices)
    return captioner.encoder(batch) if isinstance(inputs, ResizedPhotos) else batch


def caption_split(
    captioner: Captioner, inputs: Inputs, beam_size: int = 3, **options: Any
) -> Iterator[str]:
    count = len(inputs.examples)
    for start in progress(range(0, count, BATCH_SIZE), "Captioning", unit="batch"):
        grids = grids_of(captioner, inputs, range(start, min(start + BATCH_SIZE, count)))
        for tokens in np.asarray(captioner.generate(grids, beam_size, **options).tokens):
            yield " ".join(captioner.vocabulary.decode(tokens))


def score_split(
    captioner: Captioner, inputs: Inputs, beam_size: int = 3, **options: Any
) -> tuple[list[str], Scores]:
    captions = list(caption_split(captioner, inputs, beam_size, **options))
    return captions, Scores(captions, [example.captions for example in inputs.examples])
