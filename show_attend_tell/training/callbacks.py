"""Scoring really decoded captions during `model.fit`."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..captioning.captioner import Captioner
from ..captioning.evaluation import Evaluation
from ..datasets.text.tokens import END
from ..datasets.text.vocabulary import Vocabulary
from ..encoders.features.preparation import PreparedData
from ..metrics.scoring import Scores
from ..model.teacher_forcing import by_photo
from ..support.errors import InputError


class CaptionScores(keras.callbacks.Callback):
    """Captions the val split after each epoch, and logs `val_bleu_4`, `val_cider` and the rest.

    Put it before the callbacks that watch those:

        stop = keras.callbacks.EarlyStopping("val_cider", mode="max", restore_best_weights=True)
        model.fit(prepared.train, epochs=20, callbacks=[CaptionScores(prepared), stop])

    `data` is from `sat.prepare`, or a `tf.data.Dataset` of batches as `fit` takes them. In the
    latter, a row's captions are its references, so give all of a photo's in one row. Its words
    are compared by their ids, or as text if you give a `vocabulary`.
    """

    def __init__(
        self,
        data: PreparedData | tf.data.Dataset,
        beam_size: int = 3,
        vocabulary: Vocabulary | None = None,
    ) -> None:
        super().__init__()
        if isinstance(data, tf.data.Dataset):
            if data.cardinality() == tf.data.INFINITE_CARDINALITY:
                raise InputError("the data set to score repeats for ever: give it without repeat()")
        elif getattr(data, "val_inputs", None) is None:
            raise InputError(
                "there is no val split to score: give sat.prepare's result, or batches"
            )
        self.data, self.beam_size, self.vocabulary = data, beam_size, vocabulary

    def on_epoch_end(self, epoch: int, logs: dict[str, Any] | None = None) -> None:
        scores = self._scores(self.model.generator(), self.data).summary()
        if logs is not None:
            logs.update({f"val_{k}": x for k, x in scores.items() if not k.endswith("_no_bp")})

    def _scores(self, model: keras.Model, data: Any) -> Scores:
        if isinstance(data, PreparedData) and data.val_inputs:
            captioner = Captioner(data.encoder, model, data.vocabulary)
            return Evaluation(captioner, data.val_inputs, self.beam_size).scores
        written: list[str] = []
        references: list[list[str]] = []
        for features, captions, *_ in data:
            written += map(self._text, model.generate(features, self.beam_size).tokens.numpy())
            references += (
                [self._text(x) for x in row if x.any()] for row in by_photo(captions).numpy()
            )
        return Scores(written, references)

    def _text(self, ids: np.ndarray) -> str:
        if self.vocabulary:
            return self.vocabulary.join(self.vocabulary.decode(ids))
        return " ".join(f"w{i}" for i in ids[ids > END])
