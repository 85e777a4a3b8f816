"""Training the encoder's last blocks along with the decoder."""

from typing import Any

import keras
import tensorflow as tf

from ..encoders import Encoder
from ..model.generator import CaptionGenerator
from ..model.trainer import CaptionTrainer


class EncoderTuner(CaptionTrainer):
    """Puts `encoder` in front of `trainer`, so that batches hold resized photos and not grids.

    The encoder's `tuned_blocks` learn at `rate_factor` times the optimiser's rate. Its batch
    statistics stay frozen.
    """

    def __init__(self, encoder: Encoder, trainer: CaptionTrainer, rate_factor: float) -> None:
        super().__init__()
        self.encoder = encoder
        self.trainer = trainer
        self.rate_factor = rate_factor
        self.built = True

    @property
    def trainable_variables(self) -> list[keras.Variable]:
        return self.trainer.trainable_variables + self.encoder.tuned_weights()

    def generator(self) -> Any:
        return self.trainer.generator()

    def caption_loss(self, photos: tf.Tensor, captions: tf.Tensor, training: bool) -> tf.Tensor:
        return self.trainer.caption_loss(self.encoder(photos), captions, training)

    def forward(self, photos: tf.Tensor, captions: tf.Tensor) -> Any:
        return self.generator().forward(self.encoder(photos), captions)

    def descend(self: Any, optimizer: keras.Optimizer | None, *batch: Any) -> dict[str, tf.Tensor]:
        # An optimiser has one rate. Keeping a fraction of its step is the same as a lower one.
        weights = self.encoder.tuned_weights() if optimizer else []
        before = [tf.identity(tf.convert_to_tensor(weight)) for weight in weights]
        logs = CaptionGenerator.descend(self, optimizer, *batch)
        for weight, old in zip(weights, before, strict=True):
            weight.assign(old + self.rate_factor * (weight - old))
        return logs
