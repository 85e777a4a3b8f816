"""Public names that are imported on first use, so that `--help` never waits for TensorFlow."""

import importlib
from collections.abc import Callable, Mapping
from typing import Any

from .errors import InputError


def lazy_names(
    package: str, plain: Mapping[str, str], with_tensorflow: Mapping[str, str]
) -> Callable[[str], Any]:
    """A package's `__getattr__`. The mappings give each name's module, relative to the package."""

    def load(name: str) -> Any:
        if name in with_tensorflow:
            _require_tensorflow_backend()
        elif name not in plain:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = {**plain, **with_tensorflow}[name]
        return getattr(importlib.import_module(f".{home}", package), name)

    return load


def _require_tensorflow_backend() -> None:
    """Refuse another Keras backend, before its absence or its tensors cause a traceback."""
    try:
        backend = importlib.import_module("keras").backend.backend()
    except ModuleNotFoundError as error:
        if (backend := error.name) not in ("jax", "torch", "openvino"):
            raise
    if backend != "tensorflow":
        raise InputError(
            f"Keras's backend is {backend}, and this package runs on TensorFlow alone. Set "
            "KERAS_BACKEND=tensorflow before Keras is imported."
        )
