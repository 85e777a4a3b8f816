"""The loss terms that layers bring: their regularisers', and what they give to `add_loss`."""

import contextlib
from collections.abc import Iterator

import keras
import tensorflow as tf


@contextlib.contextmanager
def added_meanwhile(owner: keras.Layer) -> Iterator[list[tf.Tensor]]:
    """A list that receives what a layer, and those in it, give to `add_loss` inside the block.

    `model.losses` will not do around a loop: it holds only the last step's, and in a graph those
    cannot be reached from outside the loop. So a term goes to the innermost block alone.
    """
    before = {id(x): x for x in _split(owner)[0]}
    added: list[tf.Tensor] = []
    yield added
    added += (x for x in _split(owner)[0] if id(x) not in before and not hasattr(x, "counted"))
    for x in added:
        x.counted = True


def regularizers(model: keras.Layer) -> tf.Tensor:
    return total(_split(model)[1])


def total(terms: list[tf.Tensor]) -> tf.Tensor:
    return sum((tf.reduce_sum(tf.cast(x, tf.float32)) for x in terms), tf.zeros([]))


def _split(owner: keras.Layer) -> tuple[list[tf.Tensor], list[tf.Tensor]]:
    """Keras stores what `add_loss` was given, and computes a regulariser's term at each asking."""
    pairs = list(zip(owner.losses, owner.losses, strict=True))
    return [x for x, y in pairs if x is y], [x for x, y in pairs if x is not y]
