"""Training: the custom loop, self-critical training, and resumable runs."""

import importlib
from typing import Any

__all__ = ["SelfCritical", "make_step"]
_HOMES = {"SelfCritical": "self_critical", "make_step": "loop"}


def __getattr__(name: str) -> Any:
    """Imports on first use, so that the command line can read `settings` without TensorFlow."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)
