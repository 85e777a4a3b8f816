"""Running a `CaptionGenerator` over captions that are already written."""

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..decoders.cells import ties_rows
from ..decoders.grid import Features, Start
from ..decoders.protocol import Decoder
from ..decoders.rows import Batch
from ..layers.ops import inside_xla, shape_of
from . import generation


def by_photo(captions: tf.Tensor) -> tf.Tensor:
    """Captions (photos, T+1) or (photos, C, T+1) → int32 (photos, C, T+1)."""
    captions = tf.cast(captions, tf.int32)
    return captions[:, None] if captions.shape.rank == 2 else captions


def batch_of(
    model: keras.Model, start: Start, captions: tf.Tensor, learns: bool, for_loss: bool
) -> Batch:
    """The captions as the loop takes them. Only a model that `learns` draws anything at random."""
    kind, decoder = model.kind, model.decoder
    captions = tf.tile(captions, [1, kind.paths(model) if learns else 1, 1])
    inputs, targets = captions[..., :-1], captions[..., 1:]
    photos, per_photo, steps = shape_of(targets)
    shape = [steps, photos * per_photo, shape_of(start.grid.features)[1]]
    if learns:
        draws = kind.training_draws(model, shape, model.seeds)
        inputs = scheduled_inputs(model, start, targets) if model.scheduled_sampling else inputs
    else:
        draws = kind.decoding_draws(model.hard_mode, shape, 0)
    skips = for_loss and not inside_xla()  # there no shape may depend on the data
    stock_loop = type(decoder).unroll is Decoder.unroll and not tf.executing_eagerly()
    shrinks = skips and stock_loop and not (decoder.adds_losses or ties_rows(decoder))
    return Batch(inputs, targets, draws, skips, shrinks, shrinks and model.fuses())


def scheduled_inputs(model: keras.Model, start: Start, targets: tf.Tensor) -> tf.Tensor:
    """The words to feed, some of them the model's own samples (Bengio et al. 2015)."""
    _, per_photo, steps = shape = shape_of(targets)
    coins = keras.random.uniform(shape, dtype="float32", seed=model.seeds)
    dictated = tf.where((coins < model.scheduled_sampling) & (targets != NULL), -1, targets)
    return generation.sample(model, start, per_photo, steps, dictated=dictated)[..., :-1]


def explained(model: keras.Model, features: Features, captions: tf.Tensor) -> list[tf.Tensor]:
    """Each word's log-probability (N, T), the α that was applied (N, T, heads, L), and β (N, T)."""
    words = model.forward(features, captions, for_loss=False).words
    alphas = model.kind.applied(words.alphas, words.draws and words.draw_of_each(words.draws))
    return [
        words.in_order(tf.cast(x, tf.float32)) for x in (words.log_probs(), alphas, words.betas)
    ]
