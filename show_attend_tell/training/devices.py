"""Spreading batches over devices and workers."""

import json
import os
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from ..encoders.features.pipeline import Batches
from ..support.errors import InputError


def choose_strategy() -> tf.distribute.Strategy:
    """Several workers if TF_CONFIG names them, else every GPU if there are several."""
    if tf.distribute.has_strategy():
        return tf.distribute.get_strategy()
    if config := os.environ.get("TF_CONFIG"):
        try:
            if json.loads(config).get("cluster"):
                return tf.distribute.MultiWorkerMirroredStrategy()
        except (ValueError, AttributeError, KeyError) as error:
            raise InputError(f"TF_CONFIG does not describe a cluster: {error}") from None
        except RuntimeError as error:
            raise InputError(
                f"the workers of TF_CONFIG could not start ({error}). In Python, make the strategy "
                "before anything else, and give it to `train`."
            ) from None
    if len(tf.config.list_physical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


class Devices:
    """This process's part in a strategy."""

    def __init__(self, strategy: tf.distribute.Strategy) -> None:
        self.strategy = strategy
        ids = self.strategy.experimental_local_results(self._each(lambda replica: replica))
        self._local = len(ids)
        self._worker = int(ids[0]) // self._local
        self._workers = strategy.num_replicas_in_sync // self._local
        self.is_chief = self._worker == 0

    def epoch(self, batches: Batches, number: int, start: int = 0) -> Iterator[Any]:
        """An epoch's batches. This worker reads only its share, and deals it to its devices."""
        for batch in batches.epoch(number, start, self._worker, self._workers):
            yield self._deal(batch) if self.strategy.num_replicas_in_sync > 1 else batch

    def from_chief(self, value: float) -> float:
        """The chief's `value`, so that all workers take the same decision. All must call this."""
        if self._workers == 1:
            return value
        values = self._each(lambda replica: tf.constant(value if replica == 0 else 0.0, tf.float64))
        return float(self.strategy.reduce("sum", values, axis=None))

    def _deal(self, batch: tuple[tf.Tensor, ...]) -> Any:
        return self._each(lambda i: tuple(x[i % self._local :: self._local] for x in batch))

    def _each(self, make: Any) -> Any:
        return self.strategy.experimental_distribute_values_from_function(
            lambda context: make(context.replica_id_in_sync_group)
        )
