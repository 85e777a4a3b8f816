"""Grids → captions, by the decoder alone. `NamingWriter` has the same methods, and adds names."""

import dataclasses
import math
from typing import Any, NamedTuple

import tensorflow as tf

from ..datasets.text.vocabulary import Vocabulary
from ..model import teacher_forcing
from ..model.generation import Generated
from ..model.generator import CaptionGenerator


class Unnamed(NamedTuple):
    """N photos have no tags, and nothing tells whether their K captions agree with them."""

    tags: tf.Tensor  # (N, 0)
    tag_probabilities: tf.Tensor
    agreement: tf.Tensor  # (N, K)


@dataclasses.dataclass
class PlainWriter:
    model: CaptionGenerator
    vocabulary: Vocabulary
    beam_size = 3

    def write(self, grids: tf.Tensor, **options: Any) -> tuple[Generated, Unnamed]:
        """`options` are those of the model's `generate`."""
        out = self.model.generate(grids, **options)
        return out, _unnamed(out.beams.scores)

    def read(self, grids: tf.Tensor, captions: tf.Tensor) -> tuple[list[tf.Tensor], Unnamed]:
        """Each word's log-probability, α and β, for given captions (N, T+1)."""
        steps = teacher_forcing.explained(self.model, grids, captions)
        return steps, _unnamed(steps[0][:, :1])


def _unnamed(scores: tf.Tensor) -> Unnamed:
    return Unnamed(scores[:, :0], scores[:, :0], scores * math.nan)
