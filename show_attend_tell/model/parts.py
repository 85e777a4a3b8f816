"""Making a `CaptionGenerator`'s layers from its options, and checking that they fit together."""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import keras
import tensorflow as tf

from .. import decoders, layers
from ..decoders.cells import output_width
from ..decoders.protocol import Decoder, completed
from ..layers.added_losses import added_meanwhile
from ..layers.base import layers_inside
from ..layers.ops import tensors_in
from ..layers.serialization import from_json
from ..support.errors import InputError
from .config import DECODERS, LAYERS, ModelConfig


def widths(options: Mapping[str, Any]) -> dict[str, int]:
    """The options that follow from a user's layers, which it checks."""
    for name in LAYERS:
        part = options.get(name)
        if callable(part) and not isinstance(part, keras.Layer):
            raise InputError(f"{name} is {part!r}, and must be a layer that you have made")
        if callable(part) and name == "decoder" and not isinstance(part, Decoder):
            raise InputError(f"decoder is {part!r}, and must be a subclass of sat.Decoder")
    found = {}
    if callable(cell := options.get("cell")):
        if not hasattr(cell, "state_size") or isinstance(cell, keras.layers.RNN):
            raise InputError(f"cell is {cell!r}, and must be an RNN cell such as GRUCell(512)")
        found["dim_hidden"] = output_width(cell)
    if callable(embedding := options.get("embedding")):
        found["dim_embed"] = embedding(tf.constant([0])).shape[-1]
    return found


def decoder(config: ModelConfig, dim_feature: tuple, policy: keras.DTypePolicy) -> Decoder:
    """It computes in the model's precision, and so do the layers that it makes."""
    made, usual = config.decoder, keras.config.dtype_policy()
    if isinstance(made, str):
        made = getattr(decoders, DECODERS[made][0])(dtype=policy)
    elif hasattr(made, "options"):
        raise InputError(f"this {type(made).__name__} belongs to another model: make a new one")
    elif policy.compute_dtype != policy.variable_dtype:
        for name in ("start", "step", "unroll"):
            setattr(made, name, _casting_weights(getattr(made, name), policy))
    for layer in (*layers_inside(made), made):
        if layer.dtype_policy in (made.dtype_policy, usual):
            layer.dtype_policy = policy
    shared = made.Options.declared().keys() & ModelConfig.declared().keys()
    made.options = made.Options(**{name: getattr(config, name) for name in shared})
    keras.config.set_dtype_policy(policy)
    try:
        made.build((None, *dim_feature), (None, config.dim_embed))
    finally:
        keras.config.set_dtype_policy(usual)
    return made


def _casting_weights(method: Callable, policy: keras.DTypePolicy) -> Callable:
    """In mixed precision, Keras casts a weight only while some layer is being called."""

    @functools.wraps(method)
    def call(*arguments: Any, **named: Any) -> Any:
        return keras.layers.Lambda(lambda _: method(*arguments, **named), dtype=policy)(
            tf.zeros([])
        )

    return call


def set_blocks(config: ModelConfig, width: int, dtype: Any) -> list[keras.Layer]:
    isab = functools.partial(layers.ISAB, num_inducing=config.num_inducing)
    kind = isab if config.set_blocks == "isab" else layers.SAB
    count = config.num_set_blocks if config.set_blocks else 0
    return [kind(width, config.num_heads, name=f"set_block_{i}", dtype=dtype) for i in range(count)]


def try_out(model: keras.Model) -> int:
    """One step, which builds the layers and checks them. Returns how many maps a word has."""
    locations, width, size = model.dim_feature[0] or 3, model.dim_feature[1], model.vocab_size
    _, photo, first = model.start(tf.zeros([1, locations, width]))
    try:
        x = model.embed(tf.constant([size - 1]))
    except tf.errors.InvalidArgumentError:
        raise InputError(f"the embedding has fewer than {size} words") from None
    with added_meanwhile(model.decoder) as added:
        step, second = model.decoder.step(photo, x, first, False)
    model.decoder.adds_losses = bool(added)
    model.decoder.step_dtypes = [y.dtype.name for y in tensors_in(step)]
    alpha, logits = completed(step).alpha, model.deep_output(*tensors_in(step.output))
    before, after = ([tuple(y.shape) for y in tensors_in(state)] for state in (first, second))
    if logits.shape != (1, size):
        raise InputError(f"the word head gives {logits.shape[-1]} logits for {size} words")
    if alpha.shape[2:] != [locations]:
        raise InputError(f"α must be (N, {locations}), and the decoder gives {step.alpha.shape}")
    if before != after:
        raise InputError(f"the state must keep its shapes, and goes from {before} to {after}")
    if model.word_guess:
        model.word_guess.build((None, model.attention_channels or width))
    return alpha.shape[1]


def loaded_options(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The constructor's arguments, from a stored configuration."""
    kept = (name for name in saved if name not in ("frozen", "fast"))
    return {name: from_json(saved[name]) if name in LAYERS else saved[name] for name in kept}
