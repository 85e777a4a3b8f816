"""The one switch between the plain loop and its twin in `fast/`."""

import contextlib
import importlib.util
import inspect
from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from ..decoders.grid import GridLayers
from ..decoders.loop import PlainLoop
from ..layers.base import replaced_methods
from ..support.progress import say
from ..support.xla import xla_is_welcome
from . import released

fast: Any = None
if importlib.util.find_spec("..fast", __package__):
    from .. import fast  # type: ignore[no-redef]


class Loops:
    """The twin runs only in this package's own graphs, and only once it has passed `check`."""

    def __init__(self, model: keras.Model) -> None:
        self._model = model
        self._own_graph = self.may_fuse = self._plain_only = False
        self._done: set[Any] = set()  # the checks and the messages

    @contextlib.contextmanager
    def tracing(self, xla: bool | None) -> Iterator[None]:
        """For a graph that XLA compiles whole (True), not at all (False) or in parts (None)."""
        before = self._own_graph, self.may_fuse
        self._own_graph, self.may_fuse = not xla, xla is None and xla_is_welcome()
        try:
            yield
        finally:
            self._own_graph, self.may_fuse = before

    @contextlib.contextmanager
    def plain_only(self) -> Iterator[None]:
        """For small batches, on which the twin is no faster, and takes seconds to set up."""
        before, self._plain_only = self._plain_only, True
        try:
            yield
        finally:
            self._plain_only = before

    def current(self) -> PlainLoop:
        if not self.obstacle():
            return fast.Twin(**vars(self.plain()))
        return released.MethodLoop.of(self._model) if self._overridden() else self.plain()

    def plain(self) -> PlainLoop:
        model, skips = self._model, self._own_graph or tf.executing_eagerly()
        grid_layers = GridLayers(model.batch_norm, model.drop_grid, list(model.refiners))
        return PlainLoop(grid_layers, model.word_embedding, model.decoder, model.deep_output, skips)

    def obstacle(self) -> str | None:
        """Why the twin does not run, if it does not."""
        if self._plain_only or not (fast and self._model.fast):
            return "the fast one is switched off"
        if not self.may_fuse:
            return "XLA is off, or compiles the whole step"
        if method := self._overridden():
            return f"the model has a {method}() of its own"
        return fast.Twin.obstacle(self.plain())

    def announce(self) -> None:
        reason = self.obstacle()
        if reason not in self._done:
            say(f"Training on the plain loop: {reason}" if reason else "Training on the fast loop")
        self._done.add(reason)

    def check(self, *batch: tf.Tensor | None) -> None:
        """Compare the loops on features, a mask and captions. Without captions, as a search."""
        key = batch[2] is None, *self.signature()[1:]
        if key not in self._done and not self.obstacle():
            fast.compare(self.plain(), self._model.trainable_weights, *batch)
            self._done.add(key)

    def signature(self) -> tuple:
        """Changes with any option or method that a traced graph would go on without."""
        owners = self._model, self._model.decoder, *self._model.layers
        methods = (x for o in owners for x in (vars(type(o)) | replaced_methods(o)).values())
        return self._model.settings, *(x.__code__ for x in methods if inspect.isfunction(x))

    def overrides(self, method: str) -> bool:
        return sum(method in vars(x) for x in (self._model, *type(self._model).__mro__)) > 1

    def _overridden(self) -> str | None:
        return next(filter(self.overrides, released.METHODS), None)
