"""Running a `CaptionGenerator` over captions that are already written."""

import inspect
import threading
from typing import Any

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..decoders.grid import Features, split_mask
from ..decoders.loop import PlainLoop, Started
from ..layers.added_losses import regularizers
from ..layers.base import given
from ..layers.ops import shape_of
from ..layers.words import Draw, Words
from . import generation, losses
from .losses import Terms

# `caption_loss` returns one number, so the logs get its parts this way, at no second pass.
_last = threading.local()


def by_photo(captions: tf.Tensor) -> tf.Tensor:
    """Captions (photos, T+1) or (photos, C, T+1) → int32 (photos, C, T+1)."""
    captions = tf.cast(captions, tf.int32)
    return captions[:, None] if captions.shape.rank == 2 else captions


def begin(model: keras.Model, features: Features, training: bool) -> tuple[PlainLoop, Started]:
    loop = model.loops.current()
    return loop, loop.start(*split_mask(features, model.dim_feature), training)


def follow(
    loop: PlainLoop, started: Started, captions: tf.Tensor, hard_mode: str, training: bool = False
) -> tuple[Words, Draw | None]:
    """`unroll` on (photos, C, T+1), with hard attention looking as it does when it generates."""
    draws = loop.decoder.kind.decoding_draws(hard_mode, _draws_shape(started, captions), 0)
    return loop.unroll(started, captions[..., :-1], captions[..., 1:], training, draws), draws


def read(model: keras.Model, features: Features, captions: tf.Tensor, training: bool) -> tuple:
    return follow(*begin(model, features, training), by_photo(captions), model.hard_mode, training)


def explained(model: keras.Model, features: Features, captions: tf.Tensor) -> list[tf.Tensor]:
    """Each word's log-probability (N, T), the α that was applied (N, T, heads, L), and β (N, T)."""
    words, draws = read(model, features, captions, training=False)
    alphas = model.kind.applied(words.alphas, draws and words.draw_of_each(draws))
    return [
        words.in_order(tf.cast(x, tf.float32)) for x in (words.log_probs(), alphas, words.betas)
    ]


@tf.autograph.experimental.do_not_convert  # it needs no AutoGraph, and traces faster without
def caption_terms(
    model: keras.Model, features: Features, captions: tf.Tensor, training: bool, sample_weight: Any
) -> Terms:
    """The stock `caption_loss`, with its parts."""
    captions, kind = by_photo(captions), model.kind
    weights = losses.caption_weights(sample_weight, captions, kind.paths(model) if training else 1)
    loop, started = begin(model, features, training)
    if training:
        captions = tf.tile(captions, [1, kind.paths(model), 1])
        draws = kind.training_draws(model, _draws_shape(started, captions), model.seeds)
        inputs = scheduled_inputs(model, loop, started, captions)
        words = loop.unroll(started, inputs, captions[..., 1:], training, draws)
    else:
        words, draws = follow(loop, started, captions, model.hard_mode)
    by_caption = model.loss_of(words, started.grid, training)
    if training:
        by_caption["loss"] += kind.training_loss(model, words, draws, -by_caption["cross_entropy"])
    _last.terms = losses.mean_terms(by_caption, words, weights)
    return _last.terms


def own_loss(
    model: keras.Model, features: Features, captions: tf.Tensor, training: bool, weights: Any
) -> tuple[tf.Tensor, Terms | None]:
    """`caption_loss`, overridden or not, and the stock one's terms if it has used them."""
    parameters = inspect.signature(model.caption_loss).parameters
    if weights is not None and "sample_weight" not in parameters:
        raise ValueError("there are sample weights, and your caption_loss has no `sample_weight`")
    _last.terms = None
    loss = model.caption_loss(features, captions, training=training, **given(sample_weight=weights))
    return loss, vars(_last).pop("terms")


@tf.autograph.experimental.do_not_convert
def objective(
    model: keras.Model, features: Features, captions: tf.Tensor, training: bool, weights: Any = None
) -> Terms:
    """`caption_loss` plus `model.losses`. The parts are the stock loss's."""
    loss, terms = own_loss(model, features, captions, training, weights)
    terms = terms or caption_terms(model, features, captions, False, weights)
    return terms._replace(loss=loss + terms.words.added_loss + regularizers(model))


def scheduled_inputs(
    model: keras.Model, loop: PlainLoop, started: Started, captions: tf.Tensor
) -> tf.Tensor:
    """The words to feed, some of them the model's own samples (Bengio et al. 2015)."""
    if not model.scheduled_sampling:
        return captions[..., :-1]
    targets = captions[..., 1:]
    coins = keras.random.uniform(shape_of(targets), dtype="float32", seed=model.seeds)
    dictated = tf.where((coins < model.scheduled_sampling) & (targets != NULL), -1, targets)
    _, per_photo, steps = shape_of(targets)
    return generation.sample(model, loop, started, per_photo, steps, given=dictated)[..., :-1]


def _draws_shape(started: Started, captions: tf.Tensor) -> list[Any]:
    photos, per_photo, length = shape_of(captions)
    return [length - 1, photos * per_photo, shape_of(started.grid.features)[1]]
