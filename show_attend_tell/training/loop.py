"""The custom training loop. `model.fit` takes the very same step, `model.descend`."""

import functools
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from ..model.trainer import CaptionTrainer
from ..support.xla import xla_function

Step = Callable[[Any, Any], dict[str, tf.Tensor]]


def make_step(
    model: CaptionTrainer, optimizer: keras.Optimizer | None, *, xla: bool | None = None
) -> Step:
    """A function that updates the model on (features, captions), and returns the batch's losses.

    Without an optimiser it only measures. If the model was made under a `tf.distribute` strategy,
    give it distributed batches. XLA compiles the whole step if `xla` is True, nothing if it is
    False, and by default only the attention scores and the update.
    """
    strategy, generator = model.distribute_strategy, model.generator()
    if optimizer is not None and not optimizer.built:
        with strategy.scope():
            optimizer.build(model.trainable_variables)

    def spec(x: Any) -> tf.TypeSpec:
        """A size is left open, to need no new trace, unless the loop gains by knowing it."""
        if isinstance(x, tf.distribute.DistributedValues):
            return type(tf.type_spec_from_value(x))(
                *map(spec, strategy.experimental_local_results(x))
            )
        x = tf.convert_to_tensor(x)
        sizes = [None, *x.shape[1:]]
        if not x.dtype.is_floating:  # the captions' length, or a mask's
            sizes[-1] = None
        elif generator.dim_feature[0] is None and len(sizes) == 3:
            sizes[1] = None
        # XLA compiles for each shape in any case, and can compile more if the trace knows them.
        return tf.TensorSpec(x.shape if xla else sizes, x.dtype)

    @functools.cache
    def graph(specs: tuple, _signature: tuple) -> Callable:
        descend = functools.partial(model.descend, optimizer)
        run = functools.partial(strategy.run, xla_function(descend) if xla else descend)
        return tf.function(run, input_signature=[specs], autograph=False)

    def step(features: Any, captions: Any) -> dict[str, tf.Tensor]:
        batch = tuple(features) if isinstance(features, list) else features, captions
        before, generator.xla = generator.xla, xla
        try:
            losses = graph(tf.nest.map_structure(spec, batch), model.signature())(batch)
        finally:
            generator.xla = before
        return strategy.experimental_local_results(losses)[0]

    return step
