"""A decoder with its words, its loss and Keras's side of it: a grid of features in, words out.

The paper's own step is in `decoders/show_attend_tell.py`. W counts all the words of a batch.
"""

import os
from typing import Any

import keras
import tensorflow as tf

from .. import layers
from ..datasets.text.tokens import UNKNOWN
from ..decoders.grid import Features, Grid, split_mask
from ..layers.base import FixedLayers, register
from ..layers.ops import shape_of
from ..layers.serialization import to_json
from ..layers.words import Words
from ..search.rules import Rules
from ..support.errors import InputError
from . import losses, options, teacher_forcing, tf1, weights
from .config import CHANGEABLE, ModelConfig
from .generation import CompiledSearch, Generated
from .loops import Loops
from .released import ReleasedNames
from .trainer import CaptionTrainer

_OPTIONS = ModelConfig.declared().keys() - {"output"}  # Keras has an `output` of its own


@register
class CaptionGenerator(ReleasedNames, FixedLayers, CaptionTrainer):
    """Writes captions while it attends to a grid. The defaults are those of Xu et al. 2015.

    Args:
        vocab_size: V.
        dim_feature: (L, D), the shape of a photo's grid. L may be None, for sets of any size.
        unknown_id: the token that is never emitted, or None if the vocabulary has none.
        *values, **given: the options that `ModelConfig` declares, such as `dim_hidden`. Each is an
            attribute too. `decoder`, `embedding`, `output`, `attention`, `selector` and `cell`
            take your own layers.

    Wherever it takes features (photos, L, D), it takes a pair of features and a mask (photos, L),
    which is True for the real locations.

    >>> model = CaptionGenerator(20, dim_feature=(196, 8), dim_embed=8, dim_hidden=16)
    >>> model.generate(tf.ones((2, 196, 8)), beam_size=3, max_length=5).alphas.shape
    TensorShape([2, 5, 196])
    """

    def __init__(
        self,
        vocab_size: int,
        dim_feature: tuple[int | None, int] = (196, 512),
        *values: Any,
        unknown_id: int | None = UNKNOWN,
        **given: Any,
    ) -> None:
        for_keras = {name: given.pop(name) for name in options.KERAS_OPTIONS if name in given}
        config = options.read_options(values, given, dim_feature[1])
        super().__init__(**for_keras)
        self.settings = config
        self.vocab_size = vocab_size
        self.dim_feature = tuple(dim_feature)
        self.unknown_id = unknown_id
        self.seeds = keras.random.SeedGenerator(name="seeds")

        dtype, synchronized = self.dtype_policy, tf.distribute.has_strategy()
        self.batch_norm = keras.layers.BatchNormalization(
            momentum=0.95, synchronized=synchronized, name="conv_featuresbatch_norm", dtype=dtype
        )
        self.drop_grid = keras.layers.Dropout(config.grid_dropout, name="grid_dropout", dtype=dtype)
        self.refiners = options.set_blocks(config, dim_feature[1], dtype)
        decoder = options.made_decoder(config, self.dim_feature, dtype)
        embedding = config.embedding or layers.WordEmbedding(
            vocab_size, config.dim_embed, dtype=dtype
        )
        tied = layers.TiedOutput(lambda: embedding(tf.range(vocab_size)), dtype=dtype)
        self.keep_in_stored_order(decoder, embedding)
        self.word_embedding = embedding
        self.deep_output = decoder.word_head(
            vocab_size, tied if config.tie_weights else config.output
        )
        self.word_guess = layers.Grounding(vocab_size, dtype=dtype) if config.grounding else None
        self._decoder = decoder

        self.loops = Loops(self)
        self.num_maps = self.loops.plain().try_out(dim_feature[0] or 3, dim_feature[1], vocab_size)
        if self.word_guess:
            self.word_guess.build((None, config.attention_channels or dim_feature[1]))
        self._search = CompiledSearch(self)
        self.built = True
        if not for_keras.get("trainable", True):
            self.trainable = False  # now that there are layers to hear of it
        self._frozen_at_first = weights.frozen_parts(self)

    def loss_of(self, words: Words, grid: Grid, training: bool) -> dict[str, tf.Tensor]:
        """Each caption's loss, −Σₜ log p(yₜ) + λ Σᵢ (1 − Σₜ αₜᵢ)² (eq. 14), and its two parts."""
        cross_entropy = -words.sum_by_caption(words.log_probs())  # (N,)
        alpha = tf.reduce_mean(tf.cast(words.alphas, tf.float32), axis=1)  # (W, L)
        missed = grid.only_real(1 - words.sum_by_caption(alpha))  # (N, L)
        penalty = tf.reduce_sum(missed**2, axis=1) * float(self.kind.penalized)  # (N,)
        loss = cross_entropy + self.alpha_c * penalty
        if training:  # label smoothing and grounding, which the paper's settings leave off
            loss += losses.smoothing(words, self.label_smoothing) + self.grounding_loss(words)
        return {"loss": loss, "cross_entropy": cross_entropy, "penalty": penalty}

    def grounding_loss(self, words: Words) -> tf.Tensor | float:
        """The cross-entropy of guessing each word from what attention saw for it, weighted."""
        if self.word_guess is None:
            return 0.0
        logits = tf.cast(self.word_guess(self.scored_channels(words.seen)), tf.float32)
        return -self.grounding * words.sum_by_caption(words._replace(logits=logits).log_probs())

    def caption_loss(
        self,
        features: Features,
        captions: tf.Tensor,
        training: bool = True,
        sample_weight: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """The mean of `loss_of`. All training minimises this, or your override, plus `losses`.

        `captions` is (photos, T+1), or (photos, C, T+1) for C captions a photo. Each runs from
        `<START>` to `<END>` and is padded with `<NULL>`. A row of nothing but `<NULL>` is none.
        `sample_weight` is (photos,) or (photos, C).
        """
        return teacher_forcing.caption_terms(self, features, captions, training, sample_weight).loss

    objective = teacher_forcing.objective

    def generate(
        self,
        features: Features,
        beam_size: int = 1,
        max_length: int = 20,
        *,
        mask: tf.Tensor | None = None,
        rules: Rules | None = None,
        **options: Any,
    ) -> Generated:
        """The best caption of each photo, by beam search.

        `options` are the rest of `Decoding`'s, such as `min_length`, `length_penalty` and
        `num_samples`. `rules` has the ids of a prefix, and of banned and required words.
        """
        options = {"beam_size": beam_size, "max_length": max_length, **options}
        features, mask = split_mask(
            features if mask is None else (features, mask), self.dim_feature
        )
        return self._search(features, mask, options, rules or Rules())

    # The options, as attributes.

    def __getattr__(self, name: str) -> Any:
        if name in ("decoder", "kind"):
            return self._decoder if name == "decoder" else self._decoder.kind
        return getattr(self.settings, name) if name in _OPTIONS else self.__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in _OPTIONS:
            super().__setattr__(name, value)
        elif name in CHANGEABLE or (name == "grounding" and value and self.grounding):
            options.refuse_unused(self.settings.decoder, [name])
            self.settings = self.settings.changed(**{name: value})
        elif value != getattr(self, name):
            raise InputError(f"{name} is fixed once the model is made: give it to the constructor")

    # Keras's side of it.

    def call(
        self, features: Features, captions: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        """Logits (photos, [C,] T, V) for each next word of `captions`; without them, greedy ids."""
        if isinstance(features, (tuple, list)) and captions is None:
            is_mask = features[1] is None or features[1].dtype == "bool"
            features, captions = (features, None) if is_mask else features
        if captions is None:
            return self.generate(features).tokens
        words, _ = teacher_forcing.read(self, features, captions, training)
        *leading, length = shape_of(tf.cast(captions, tf.int32))
        return tf.reshape(words.in_order(words.logits), [*leading, length - 1, self.vocab_size])

    def summary(self, *arguments: Any, **options: Any) -> None:
        self.drop_grid(keras.KerasTensor((None, *self.dim_feature), self.compute_dtype))
        for layer in self.layers:
            layers.base.record_shapes(layer, "int32" if layer is self.word_embedding else None)
        super().summary(*arguments, **options)

    def export(self, *arguments: Any, **options: Any) -> Any:
        if "input_signature" not in options:
            raise InputError(
                "a model takes grids and not photos. To export all that serving needs, use "
                "sat.Captioner(encoder, model, vocabulary).export(folder)"
            )
        return super().export(*arguments, **options)

    def get_config(self) -> dict[str, Any]:
        config = {"name": self.name, "dtype": self.dtype_policy.name}
        config |= {
            name: getattr(self, name) for name in ("vocab_size", "dim_feature", "unknown_id")
        }
        names = options.used_options(self.settings.decoder)
        config |= {name: to_json(getattr(self.settings, name)) for name in names}
        frozen = weights.frozen_parts(self)
        config |= {} if frozen == self._frozen_at_first else {"frozen": frozen}
        return config | ({} if self.trainable else {"trainable": False})

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "CaptionGenerator":
        model = cls(**options.loaded_options({k: x for k, x in config.items() if k != "frozen"}))
        if "frozen" in config:
            weights.freeze(model, config["frozen"])
        return model

    @classmethod
    def from_tf1_checkpoint(cls, prefix: str | os.PathLike, **options: Any) -> "CaptionGenerator":
        """Load a checkpoint of yunjey/show-attend-and-tell, such as "model/lstm/model-10".

        Sizes, `selector` and `ctx2out` are read from it. `prev2out` leaves no trace in a
        checkpoint, so pass it in `options` if it was off.
        """
        values = tf1.read_checkpoint(prefix)
        model = cls(**{**tf1.model_arguments(values), **options})
        tf1.assign(model, values, prefix)
        return model
