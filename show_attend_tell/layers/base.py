"""What every layer shares: registration, and a config made of its constructor's arguments."""

import inspect
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from ..support.errors import InputError
from .ops import shape_of

register = keras.saving.register_keras_serializable(package="show_attend_tell")


def constructor_arguments(instance: object) -> dict[str, Any]:
    """Each named argument of the constructor that is kept in an attribute of the same name."""
    parameters = inspect.signature(type(instance).__init__).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    lost = [name for name in names[1:] if not hasattr(instance, name)]
    if lost and type(instance).get_config is Layer.get_config:  # type: ignore[attr-defined]
        raise InputError(
            f"{type(instance).__name__} cannot be saved: keep its argument as `self.{lost[0]}`, "
            "or give it a get_config()"
        )
    return {name: getattr(instance, name) for name in names[1:] if name not in lost}


def given(**arguments: Any) -> dict[str, Any]:
    """Those that are not None, for a method whose override may not take the others."""
    return {name: value for name, value in arguments.items() if value is not None}


def asked_for(function: Callable, **arguments: Any) -> dict[str, Any]:
    """Those that `function` has a parameter for. A mask is never dropped in silence."""
    parameters = inspect.signature(function).parameters
    if arguments.get("mask") is not None and "mask" not in parameters:
        raise ValueError(
            f"the features have a mask, and {function.__qualname__} has no `mask` argument, so it "
            "would attend to the padding"
        )
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    return {name: x for name, x in given(**arguments).items() if takes_any or name in parameters}


def layers_inside(owner: keras.Layer) -> list[keras.Layer]:
    """The layers that its attributes hold, and those that theirs hold, each once."""
    found = {id(owner): owner}
    for layer in (queue := [owner]):
        values = (x for name, x in vars(layer).items() if not name.startswith("_"))
        for x in (x for value in values for x in (value if isinstance(value, list) else [value])):
            if isinstance(x, keras.Layer) and id(x) not in found:
                queue.append(found.setdefault(id(x), x))
    return queue[1:]


def is_stock(layer: keras.Layer) -> bool:
    kind = type(layer)
    ours = kind.__module__.startswith(f"{__package__}.")
    return ours or kind in (keras.layers.BatchNormalization, keras.layers.Dropout)


def record_shapes(layer: keras.Layer, dtype: str | None) -> None:
    """Call a stock layer on symbolic tensors, which is how `summary` learns its output's shape."""
    if is_stock(layer) and (built := layer.get_build_config()):
        shapes = built.get("shapes_dict", built).values()
        layer(
            *keras.tree.map_shape_structure(
                lambda shape: keras.KerasTensor((None, *shape[1:]), dtype or layer.compute_dtype),
                list(shapes),
            )
        )


class FixedLayers:
    """Refuses to swap a layer for another, which a saved file would know nothing of."""

    def __setattr__(self, name: str, value: Any) -> None:
        old = vars(self).get(name)
        if isinstance(old, keras.Layer) and old.built and value is not old:
            raise InputError(
                f"{name} cannot be replaced once the model is made, because a saved model would "
                "come back without the change. Give your layer to the constructor, as embedding=, "
                "output=, attention=, selector= or cell=, or make it in your own decoder's build()."
            )
        super().__setattr__(name, value)


@register
class Dense(keras.layers.Dense):
    """Keras's, as one matrix product. XLA cannot compile the gradient of Keras's own in a loop."""

    def call(self, inputs: tf.Tensor, training: bool | None = None) -> tf.Tensor:
        rows = super().call(tf.reshape(inputs, [-1, inputs.shape[-1]]))
        return tf.reshape(rows, [*shape_of(inputs)[:-1], self.units])


class Layer(keras.layers.Layer):
    """A layer that keeps its arguments as attributes, and is named after its TF1 scope."""

    scope: str | None = None

    def __init__(self, **kwargs: Any) -> None:
        kwargs.setdefault("name", self.scope)
        super().__init__(**kwargs)

    def matrix(self, name: str, rows: int, columns: int) -> keras.Variable:
        return self.add_weight(name=name, shape=(rows, columns), initializer="glorot_uniform")

    def vector(self, name: str, size: int) -> keras.Variable:
        return self.add_weight(name=name, shape=(size,), initializer="zeros")

    def dense(self, units: int, activation: str | None = None, **options: Any) -> keras.Layer:
        return Dense(units, activation, dtype=self.dtype_policy, **options)

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "dtype": keras.dtype_policies.serialize(self.dtype_policy),
            **constructor_arguments(self),
        }


Shape = tuple[Any, ...]
