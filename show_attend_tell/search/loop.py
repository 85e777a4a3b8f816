"""The one loop that writes captions, for every search and every export.

Every tensor keeps its size throughout, since LiteRT has no growing ones.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from ..datasets.text.tokens import NULL
from ..layers.ops import like, map_tensors, shape_of, tensors_in, with_tensors


class Stepper(NamedTuple):
    """A model, as a search sees it.

    `step` takes the step's number, the last words (N, K) and a state, whose tensors all start with
    (N, K). It returns log-probabilities (N, K, V), the next state, and maps to be kept for each
    word. A last word of `<NULL>` marks a row whose result will be ignored, so the step may skip it.
    """

    step: Callable[[tf.Tensor, tf.Tensor, Any], tuple[tf.Tensor, Any, Sequence[tf.Tensor]]]
    photos: int | tf.Tensor  # N
    state: Any  # each photo's first
    map_shapes: Sequence[list] = ()  # for one word. Without them, no maps are kept


class Captions(NamedTuple):
    """The captions so far."""

    words: tf.Tensor  # (N, K): the last, or <NULL> once a caption has ended
    tokens: tf.Tensor  # (N, K, T)
    log_probs: tf.Tensor  # (N, K, T)
    rows: tf.Tensor  # (N, K, T): which of the K rows each word was chosen from
    state: Any  # the step's
    notes: Any  # the chooser's
    maps: list[tf.Tensor]  # (T, N, K, ...), by row: too large to follow the captions about


class Choice(NamedTuple):
    """How each of the K captions goes on, (N, K) each."""

    tokens: tf.Tensor
    words: tf.Tensor  # what the next step reads
    log_probs: tf.Tensor | float = 0.0
    parents: tf.Tensor | None = None  # which caption each goes on from, if not from itself
    notes: Any = ()


def decode(model: Stepper, choose: Callable, first: tf.Tensor, notes: Any, steps: int) -> Captions:
    """Step and choose, from the words `first`, until all captions have ended."""
    photos, rows = shape_of(first)
    state = map_tensors(
        lambda x: tf.tile(x[:, None], [1, rows] + [1] * (x.shape.rank - 1)), model.state
    )
    blank = tf.zeros([photos, rows, steps], tf.int32)
    maps = [tf.zeros([steps, photos, rows, *shape]) for shape in model.map_shapes]
    start = Captions(first, blank, tf.cast(blank, tf.float32), blank, state, notes, maps)

    def advance(t: tf.Tensor, *tensors: tf.Tensor) -> list[tf.Tensor]:
        so_far = with_tensors(start, tensors)
        log_probs, state, new_maps = model.step(t, so_far.words, so_far.state)
        choice = choose(t, so_far, log_probs)
        kept, parents = (so_far.tokens, so_far.log_probs, so_far.rows, state), choice.parents
        *records, state = kept if parents is None else pick(kept, parents)
        new = choice.tokens, choice.log_probs, tf.range(rows) if parents is None else parents
        records = [
            tf.where(tf.range(steps) == t, tf.expand_dims(x, -1), old)
            for old, x in zip(records, new, strict=True)
        ]
        maps = [
            tf.tensor_scatter_nd_update(old, [[t]], x[None])
            for old, x in zip(so_far.maps, new_maps, strict=False)
        ]
        following = choice.words, *records, state, choice.notes, maps
        return [t + 1, *tensors_in(like(start, following))]

    def unfinished(t: tf.Tensor, words: tf.Tensor, *_: tf.Tensor) -> tf.Tensor:
        return (t < steps) & tf.reduce_any(words != NULL)

    _, *tensors = tf.while_loop(unfinished, advance, [tf.constant(0), *tensors_in(start)])
    return with_tensors(start, tensors)


def maps_by_caption(end: Captions) -> tuple[tf.Tensor, ...]:
    """Each map as (N, K, T, ...), with a caption's words in its own row."""
    photos, rows, steps = shape_of(end.rows)
    places = (tf.range(steps) * photos + tf.range(photos)[:, None, None]) * rows + end.rows
    flat = (tf.reshape(x, [steps * photos * rows, *shape_of(x)[3:]]) for x in end.maps)
    return tuple(tf.gather(x, places) for x in flat)


def pick(nest: Any, index: tf.Tensor) -> Any:
    return map_tensors(lambda x: tf.gather(x, index, batch_dims=1), nest)
