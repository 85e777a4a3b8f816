"""The model: from a grid of features to logits, to the loss, and to an update. Start here.

One word's step is in `decoders/show_attend_tell.py`. N counts captions, T their steps and W their
real words. L and D are the grid's size, M a word's width and V the vocabulary's size.
"""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from .. import layers
from ..datasets.text.tokens import UNKNOWN
from ..decoders.grid import Features, Grid, Start, split_mask
from ..decoders.protocol import Decoder, Step, completed
from ..layers.added_losses import added_meanwhile, regularizers, total
from ..layers.base import asked_for, given, register
from ..layers.ops import shape_of, tensors_in, zero_padding
from ..layers.words import Words
from ..search.rules import Rules
from . import losses, parts, teacher_forcing
from .configured import Configured
from .generation import CompiledSearch, Generated
from .losses import Terms
from .trainer import update


@register
class CaptionGenerator(Configured):
    """Writes captions while it attends to a grid. The defaults are those of Xu et al. 2015.

    Args:
        vocab_size: V.
        dim_feature: (L, D), the shape of a photo's grid. L may be None, for sets of any size.
        dim_embed, dim_hidden: M and H, the widths of a word and of the decoder.
        prev2out, ctx2out: whether the last word and the context feed the output layer.
        alpha_c: λ, the weight of the doubly stochastic penalty.
        selector: whether the gate β scales the context.
        dropout: the rate in the output layer.
        decoder: "show-attend-tell", "adaptive", "up-down" or "transformer".
        attention: "soft", "hard", "local", "multi-head" or "none".
        unknown_id: the token that is never emitted, or None if the vocabulary has none.

    `decoder`, `attention`, `selector`, `cell`, `embedding` and `output` take your own layers.
    docs/training.md explains the other arguments. Each but `output` is an attribute too.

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
        dim_embed: int = 512,
        dim_hidden: int = 1024,
        prev2out: bool = True,
        ctx2out: bool = True,
        alpha_c: float = 1.0,
        selector: bool | keras.Layer = True,
        dropout: float = 0.5,
        *,
        decoder: str | Decoder = "show-attend-tell",
        attention: str | keras.Layer = "soft",
        cell: keras.Layer | None = None,
        embedding: keras.Layer | None = None,
        output: keras.Layer | None = None,
        tie_weights: bool = False,
        dim_attention: int | None = None,
        attention_channels: int | None = None,
        attention_blur: float | None = None,
        attention_radius: float = 6.0,
        num_heads: int = 4,
        grid_dropout: float = 0.0,
        grounding: float = 0.0,
        label_smoothing: float = 0.0,
        scheduled_sampling: float = 0.0,
        # Attention over sets
        initial_pool: str = "mean",
        set_blocks: str | None = None,
        num_set_blocks: int = 1,
        num_inducing: int = 16,
        # Hard attention
        num_samples: int = 1,
        lambda_r: float = 6.4,
        lambda_e: float = 0.128,
        sample_probability: float = 0.5,
        reward: str = "word",
        hard_mode: str = "argmax",
        # The transformer
        num_blocks: int = 2,
        block_dropout: float = 0.1,
        window: int = 32,
        unknown_id: int | None = UNKNOWN,
        **kwargs: Any,
    ) -> None:
        super().__init__(locals(), **kwargs)
        dtype, synchronized = self.dtype_policy, tf.distribute.has_strategy()
        self.seeds = keras.random.SeedGenerator(name="seeds")
        self.batch_norm = keras.layers.BatchNormalization(
            momentum=0.95, synchronized=synchronized, name="conv_featuresbatch_norm", dtype=dtype
        )
        self.drop_grid = keras.layers.Dropout(self.grid_dropout, name="grid_dropout", dtype=dtype)
        self.refiners = parts.set_blocks(self.settings, dim_feature[1], dtype)
        decoder = parts.decoder(self.settings, self.dim_feature, dtype)
        embedding = embedding or layers.WordEmbedding(vocab_size, self.dim_embed, dtype=dtype)
        self.share_layers(decoder, embedding)
        self.word_embedding = embedding
        if tie_weights:
            output = layers.TiedOutput(lambda: embedding(tf.range(vocab_size)), dtype=dtype)
        self.deep_output = decoder.word_head(vocab_size, output)
        self.word_guess = layers.Grounding(vocab_size, dtype=dtype) if grounding else None
        self._search = CompiledSearch(self)
        self.finish(decoder)

    @tf.autograph.experimental.do_not_convert  # it needs no AutoGraph, and traces faster without
    def forward(
        self,
        features: Features,
        captions: tf.Tensor,
        training: bool = False,
        sample_weight: tf.Tensor | None = None,
        for_loss: bool = True,
    ) -> Terms:
        """Grid → logits → loss, as in the TF1 code's `build_model`, whose names are in comments.

        `explain` and the exports want only the words, and set `for_loss` to False. The captions
        are then read just as they are given, in operations that every runtime has.
        """
        decoder, learns = self.decoder, training and for_loss
        captions = teacher_forcing.by_photo(captions)  # (photos, C, T+1)
        # _batch_norm, _get_initial_lstm and _project_features
        grid, photo, state = start = self.start(features, training)
        batch = teacher_forcing.batch_of(self, start, captions, learns, for_loss)
        photo, state = decoder.for_rows(photo, batch), batch.of_photos(state)
        # _word_embedding
        x = self.embed(batch.inputs, training)  # (N, T, M)
        # for t in range(T): _attention_layer, _selector and lstm_cell
        steps = decoder.unroll(photo, x, state, training, **asked_for(decoder.unroll, batch=batch))
        # _decode_lstm, once for all the real words
        steps = completed(batch.words_of(steps))  # (N, T, ...) → (W, ...)
        logits = self.read_out(steps, training)  # (W, V)
        # The cross-entropy and alpha_reg
        words = losses.words_of(logits, steps, batch, grid)
        by_caption = self.loss_of(words, grid, training)  # (N,) each
        if learns:  # hard attention's REINFORCE term
            log_likelihood = -by_caption["cross_entropy"]
            by_caption["loss"] += self.kind.training_loss(self, words, batch.draws, log_likelihood)
        return losses.mean_terms(by_caption, words, sample_weight, captions)

    def loss_of(self, words: Words, grid: Grid, training: bool) -> dict[str, tf.Tensor]:
        """Each caption's loss, −Σₜ log p(yₜ) + λ Σᵢ (1 − Σₜ αₜᵢ)² (eq. 14), and its two parts."""
        cross_entropy = -words.sum_by_caption(words.log_probs())  # (N,)
        alpha = tf.reduce_mean(tf.cast(words.alphas, tf.float32), axis=1)  # (W, L)
        missed = grid.only_real(1 - words.sum_by_caption(alpha))  # (N, L)
        penalty = tf.reduce_sum(missed**2, axis=1) * float(self.kind.penalized)  # (N,)
        loss = cross_entropy + self.alpha_c * penalty
        if training:  # label smoothing and grounding, which the paper's settings leave off
            loss += losses.smoothing(words, self.label_smoothing) + losses.grounding(self, words)
        return {"loss": loss, "cross_entropy": cross_entropy, "penalty": penalty}

    def descend(
        self,
        optimizer: keras.Optimizer | None,
        features: Features,
        captions: tf.Tensor,
        weights: tf.Tensor | None = None,
        report: Callable[[Terms], dict] = Terms.logs,
    ) -> dict[str, tf.Tensor]:
        """The `tf.function` of `fit` and `make_step`. Without an optimiser it only measures."""
        model, training = self.generator(), optimizer is not None
        weighted = given(sample_weight=weights)
        with tf.GradientTape(watch_accessed_variables=training) as tape:
            with added_meanwhile(model) as added:
                # The mean of cross_entropy + alpha_c * penalty, from just above.
                loss = self.caption_loss(features, captions, training=training, **weighted)
            loss += total(added) + regularizers(model)  # `model.losses`
            terms = self.take_logged() or self.forward(features, captions)  # for the logs
            scaled = optimizer and optimizer.scale_loss(loss * terms.share_of_batch())
        if training:
            variables = self.trainable_variables
            update(optimizer, tape.gradient(scaled, variables), variables, model.fuses())
        return report(terms._replace(loss=loss))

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
        return self.logged(self.forward(features, captions, training, sample_weight))

    def start(self, features: Features, training: bool = False) -> Start:
        """All that is done once a photo, before its first word."""
        features, mask = split_mask(features, self.dim_feature)
        a = self.batch_norm(tf.cast(features, self.compute_dtype), mask=mask, training=training)
        a = self.drop_grid(a, training=training)  # (photos, L, D)
        for block in self.refiners:
            a = block(a, mask=mask)
        a, begin = zero_padding(a, mask), self.decoder.start
        photo, state = begin(a, training, **asked_for(begin, mask=mask))
        return Start(photo if isinstance(photo, Grid) else Grid(a, None, mask), photo, state)

    def embed(self, words: tf.Tensor, training: bool = False) -> tf.Tensor:
        x = self.word_embedding(tf.reshape(words, [-1]), training=training)  # it always gets (N,)
        return tf.reshape(tf.cast(x, self.compute_dtype), [*shape_of(words), x.shape[-1]])

    def read_out(self, step: Step, training: bool = False) -> tf.Tensor:
        return tf.cast(self.deep_output(*tensors_in(step.output), training=training), tf.float32)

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

    def call(
        self, features: Features, captions: tf.Tensor | None = None, training: bool = False
    ) -> tf.Tensor:
        """Logits (photos, [C,] T, V) for each next word of `captions`; without them, greedy ids."""
        if isinstance(features, (tuple, list)) and captions is None:
            is_mask = features[1] is None or features[1].dtype == "bool"
            features, captions = (features, None) if is_mask else features
        if captions is None:
            return self.generate(features).tokens
        words = self.forward(features, captions, training, for_loss=False).words
        *leading, length = shape_of(tf.cast(captions, tf.int32))
        return tf.reshape(words.in_order(words.logits), [*leading, length - 1, self.vocab_size])
