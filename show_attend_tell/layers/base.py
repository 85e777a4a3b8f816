"""What every layer shares: registration, and a config made of its constructor's arguments."""

import inspect
from typing import Any

import keras

register = keras.saving.register_keras_serializable(package="show_attend_tell")


def constructor_arguments(instance: object) -> dict[str, Any]:
    """Each named argument of the constructor, read from the attribute of the same name."""
    parameters = inspect.signature(type(instance).__init__).parameters.values()
    names = [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
    return {name: getattr(instance, name) for name in names[1:]}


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

    def get_config(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "trainable": self.trainable,
            "dtype": keras.dtype_policies.serialize(self.dtype_policy),
            **constructor_arguments(self),
        }


Shape = tuple[Any, ...]
