"""Training the encoder's last blocks along with the decoder."""

from typing import Any

import keras
import tensorflow as tf

from ..encoders import Encoder
from ..model.losses import Terms
from ..model.trainer import CaptionTrainer


class EncoderTuner(CaptionTrainer):
    """Puts `encoder` in front of `trainer`, so that batches hold resized photos and not grids.

    The encoder's `tuned_blocks` learn at `rate_factor` times the optimiser's rate. Its batch
    statistics stay frozen.
    """

    def __init__(
        self, encoder: Encoder, trainer: CaptionTrainer, rate_factor: float, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.encoder = encoder
        self.trainer = trainer
        self.rate_factor = rate_factor
        self.built = True

    @property
    def trainable_variables(self) -> list[keras.Variable]:
        return self.trainer.trainable_variables + self.encoder.tuned_weights()

    def generator(self) -> Any:
        return self.trainer.generator()

    def before_first_step(self, features: tf.Tensor, captions: tf.Tensor, *rest: Any) -> None:  # type: ignore[override]
        super().before_first_step(self.encoder(features[:2]), captions[:2], *rest)

    def objective(self, features: tf.Tensor, *rest: Any) -> Terms:  # type: ignore[override]
        return self.trainer.objective(self.encoder(features), *rest)

    def descend(self, *arguments: Any) -> Terms:  # type: ignore[override]
        # An optimiser has one rate. Keeping a fraction of its step is the same as a lower one.
        weights = self.encoder.tuned_weights()
        before = [tf.identity(tf.convert_to_tensor(weight)) for weight in weights]
        terms = super().descend(*arguments)
        for weight, old in zip(weights, before, strict=True):
            weight.assign(old + self.rate_factor * (weight - old))
        return terms
