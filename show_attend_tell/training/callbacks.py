"""Scoring really decoded captions during `model.fit`."""

from typing import Any

import keras

from ..captioning.captioner import Captioner
from ..captioning.evaluation import Evaluation
from ..encoders.features.preparation import PreparedData
from ..support.errors import InputError


class CaptionScores(keras.callbacks.Callback):
    """Captions the val split after each epoch, and logs `val_bleu_4`, `val_cider` and the rest.

    Put it before the callbacks that watch those:

        stop = keras.callbacks.EarlyStopping("val_cider", mode="max", restore_best_weights=True)
        model.fit(prepared.train, epochs=20, callbacks=[CaptionScores(prepared), stop])
    """

    def __init__(self, data: PreparedData, beam_size: int = 3) -> None:
        super().__init__()
        if data.val_inputs is None:
            raise InputError("the data set has no val split to score captions on")
        self.data = data
        self.inputs = data.val_inputs
        self.beam_size = beam_size

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        captioner = Captioner(self.data.encoder, self.model.generator(), self.data.vocabulary)
        scores = Evaluation(captioner, self.inputs, self.beam_size).scores.summary()
        if logs is not None:
            logs.update({f"val_{k}": x for k, x in scores.items() if not k.endswith("_no_bp")})
