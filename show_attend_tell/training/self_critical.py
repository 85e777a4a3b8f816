"""Self-critical sequence training (Rennie et al. 2017): learning from CIDEr-D itself."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from ..datasets.dataset import Example
from ..datasets.text.tokens import NULL, START
from ..datasets.text.vocabulary import Vocabulary
from ..decoders.grid import Features
from ..layers.added_losses import added_meanwhile
from ..layers.base import given
from ..metrics.bleu import smoothed_bleu
from ..metrics.cider import CiderD
from ..model import generation, losses
from ..model.generator import CaptionGenerator
from ..model.teacher_forcing import by_photo
from ..model.trainer import CaptionTrainer

# The reward does not care where attention looks. Its gradient is smaller than cross-entropy's.
GROUNDING_SHARE = 0.2


class SelfCritical(CaptionTrainer):
    """Trains `model` towards those of its own samples that score best, with dropout off.

        −(rₖ − the mean of the other samples' r) · log p(sampleₖ)

    r is CIDEr-D against the batch's captions. `<END>` counts as a word in it, which keeps captions
    from stopping mid-phrase. `model.losses` count too, as do a share of the grounding loss and
    whatever an overridden `caption_loss` adds. Start from a trained model, and use it like one:

        trainer = SelfCritical(model, data["train"], prepared.vocabulary)
        trainer.compile(keras.optimizers.Adam(1e-4))
        trainer.fit(prepared.train)

    Args:
        model: the model to improve, in place.
        examples: the training set, whose captions give n-grams their weights.
        vocabulary: the model's.
        num_samples: captions drawn for each photo.
        temperature: below 1, samples stay closer to the likeliest caption.
        max_length: the most tokens in a sample.
        bleu_weight: this much of the sample's smoothed BLEU-4 is added to r.
    """

    part_names = ("reward",)
    descend = CaptionGenerator.descend

    def __init__(
        self,
        model: CaptionGenerator,
        examples: Iterable[Example],
        vocabulary: Vocabulary,
        num_samples: int = 5,
        temperature: float = 0.7,
        max_length: int = 20,
        bleu_weight: float = 0.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        if num_samples < 2:
            raise ValueError("num_samples must be at least 2: each is judged against the others")
        self.model = model
        self.vocab_size = model.vocab_size
        self.num_samples = num_samples
        self.temperature = temperature
        self.max_length = max_length
        self.bleu_weight = bleu_weight
        self.cider = CiderD([vocabulary.encode(c)[1:] for c in e.captions] for e in examples)
        self.supports_jit = False  # the reward is computed in Python
        self.built = True

    def generator(self) -> CaptionGenerator:
        return self.model

    def caption_loss(
        self,
        features: Features,
        captions: tf.Tensor,
        training: bool = True,
        sample_weight: Any = None,
    ) -> tf.Tensor:
        model, count = self.model, self.num_samples
        with added_meanwhile(model):  # layers' terms count once, in the pass over the samples
            extra = self._added_by_override(features, captions, sample_weight)
            start = model.start(features)
        samples = generation.sample(model, start, count, self.max_length, self.temperature)
        rewards = tf.numpy_function(self.rewards, [samples, by_photo(captions)], tf.float32)
        rewards = tf.ensure_shape(rewards, [None, count])  # (N, K)
        others = (tf.reduce_sum(rewards, axis=1, keepdims=True) - rewards) / (count - 1)

        words = model.forward(features, samples).words
        # p must be the very distribution that was sampled. Were <UNK> left in it, the cheapest way
        # to make a bad sample unlikely would be to raise <UNK>, without end.
        logits = words.logits + generation.never_emitted(model.vocab_size, model.unknown_id)
        log_p = words.sum_by_caption(words._replace(logits=logits / self.temperature).log_probs())
        loss = tf.reshape(others - rewards, [-1]) * log_p  # (N · K,)
        if training:
            loss += GROUNDING_SHARE * losses.grounding(model, words)
        by_sample = {"loss": loss, "reward": tf.reshape(rewards, [-1])}
        # Samples stand for no one caption, so only a photo can have a weight.
        return (
            self.logged(losses.mean_terms(by_sample, words, sample_weight, samples[:, :1])) + extra
        )

    def _added_by_override(self, features: Features, captions: tf.Tensor, weights: Any) -> Any:
        model = self.model
        if getattr(model.caption_loss, "__func__", None) is CaptionGenerator.caption_loss:
            return 0.0
        self.take_logged()
        own = model.caption_loss(features, captions, False, **given(sample_weight=weights))
        stock = self.take_logged()
        return own - stock.loss if stock else own

    def rewards(self, samples: np.ndarray, references: np.ndarray) -> np.ndarray:
        """r (N, K) of samples (N, K, T+1), against references (N, C, T'+1)."""

        def sentences(rows: list[list[int]]) -> list[list[int]]:
            return [[i for i in row if i not in (NULL, START)] for row in rows if any(row)]

        pairs = zip(samples.tolist(), references.tolist(), strict=True)
        scores = [self._scores(sentences(drawn), sentences(known)) for drawn, known in pairs]
        return np.array(scores, np.float32).reshape(samples.shape[:2])

    def _scores(self, drawn: list[list[int]], known: list[list[int]]) -> np.ndarray:
        scores = np.array(self.cider.scores(drawn, known))
        if self.bleu_weight:
            scores += self.bleu_weight * np.array(smoothed_bleu(drawn, known))
        return scores
