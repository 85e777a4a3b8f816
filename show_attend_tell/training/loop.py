"""The custom training loop. `model.fit` takes the very same step."""

from collections.abc import Callable, Iterable, Iterator

import keras
import tensorflow as tf

from ..optimization import CaptionTrainer, descend, share_of_batch

Batch = tuple[tf.Tensor, tf.Tensor]
TrainStep = Callable[[tf.Tensor, tf.Tensor], dict[str, tf.Tensor]]


def make_step(model: CaptionTrainer, optimizer: keras.Optimizer) -> TrainStep:
    """A function that updates the model on (features, captions), and returns the batch's losses.

    It is traced once for all batch sizes and caption lengths. If the model was made under a
    `tf.distribute` strategy, give it distributed batches.
    """
    strategy = model.distribute_strategy

    def on_replica(features: tf.Tensor, captions: tf.Tensor) -> dict[str, tf.Tensor]:
        terms = descend(model, optimizer, features, captions)
        share = share_of_batch(terms.num_captions)
        return {name: share * getattr(terms, name) for name in ("loss", "cross_entropy", "penalty")}

    def step(features: tf.Tensor, captions: tf.Tensor) -> dict[str, tf.Tensor]:
        return strategy.reduce("sum", strategy.run(on_replica, (features, captions)), axis=None)

    if not optimizer.built:
        with strategy.scope():
            optimizer.build(model.trainable_variables)
    return traced_once(step)


def train_epoch(step: TrainStep, batches: Iterable[Batch]) -> Iterator[dict[str, float]]:
    """Take a step on each batch, and yield its losses."""
    for features, captions in batches:
        yield {name: float(value) for name, value in step(features, captions).items()}


def traced_once(step: Callable) -> Callable:
    """`tf.function(step)`, with the batch's size and its captions' length left open."""
    graphs: dict[tuple, Callable] = {}

    def spec(x: tf.Tensor) -> tf.TensorSpec:
        shape = [None, *x.shape[1:]]
        if x.dtype == tf.int32:
            shape[-1] = None
        return tf.TensorSpec(shape, x.dtype)

    def call(*batch: tf.Tensor) -> dict[str, tf.Tensor]:
        batch = tf.nest.map_structure(tf.convert_to_tensor, batch, expand_composites=True)
        specs = tuple(map(spec, tf.nest.flatten(batch, expand_composites=True)))
        if specs not in graphs:
            graphs[specs] = tf.function(
                lambda *flat: step(*tf.nest.pack_sequence_as(batch, flat, expand_composites=True)),
                input_signature=specs,
                autograph=False,
            )
        return graphs[specs](*tf.nest.flatten(batch, expand_composites=True))

    return call
