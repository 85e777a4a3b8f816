"""Writing captions: a model's loop, handed to the searches."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL, START
from ..decoders.loop import PlainLoop, Started
from ..layers.ops import IMPOSSIBLE, map_tensors, shape_of
from ..search import sampling
from ..search.beams import Beams, beam_search
from ..search.loop import Stepper
from ..search.options import Decoding
from ..search.rules import Rules, Stages
from ..search.sampling import Sampling


class Generated(NamedTuple):
    """The best caption of each photo. It has no `<START>`, and after its `<END>` all is zero."""

    tokens: tf.Tensor  # (N, T)
    scores: tf.Tensor  # (N,)
    alphas: tf.Tensor  # (N, T, L): the heads' mean, or hard attention's one location
    betas: tf.Tensor  # (N, T)
    log_probs: tf.Tensor  # (N, T)
    head_alphas: tf.Tensor  # (N, T, heads, L)
    beams: Beams  # all K, with the trace (head_alphas, betas)


def never_emitted(vocab_size: int, unknown_id: int | None) -> tf.Tensor:
    """(V,): adding it to logits rules out the tokens that no caption may hold."""
    never = [NULL, START] + ([] if unknown_id is None else [unknown_id])
    return IMPOSSIBLE * tf.reduce_max(tf.one_hot(never, vocab_size), axis=0)


def stepper(
    model: keras.Model,
    loop: PlainLoop,
    started: Started,
    rows: int | tf.Tensor,
    max_length: int | tf.Tensor,
    hard_mode: str | None = None,
    seed: int | tf.Tensor = 0,
) -> Stepper:
    """The loop's step for `rows` a photo, as a search takes it. Its maps are α and β."""
    photos, locations, _ = shape_of(started.grid.features)
    shape = [max_length, photos * rows, locations]
    draws = model.kind.decoding_draws(hard_mode or model.hard_mode, shape, seed)
    advance, first = loop.stepper(started, rows)
    ban = never_emitted(model.vocab_size, model.unknown_id)

    def step(t: tf.Tensor, *by_photo: Any) -> tuple:
        draw = draws and draws.at(t)
        flat = map_tensors(lambda x: tf.reshape(x, [photos * rows, *shape_of(x)[2:]]), by_photo)
        log_probs, alpha, beta, state = advance(*flat, draw)
        maps = [tf.cast(x, tf.float32) for x in (model.kind.applied(alpha, draw), beta)]
        results = log_probs + ban, state, maps
        return map_tensors(lambda x: tf.reshape(x, [photos, rows, *shape_of(x)[1:]]), results)

    return Stepper(step, photos, first, ([model.num_maps, locations], []))


def best_captions(
    model: keras.Model,
    features: tf.Tensor,
    mask: tf.Tensor | None,
    options: Decoding,
    rules: Rules,
    seed: int | tf.Tensor,
    search: Callable[..., Beams] = beam_search,
) -> Generated:
    loop, size = model.loops.current(), options.num_samples or options.beam_size
    rows, started = size * Stages(rules.required).count, loop.start(features, mask, False)
    length, shortest = options.max_length, max(rules.min_length, options.min_length)
    steps = stepper(model, loop, started, rows, length, options.hard_mode, seed)
    rules = rules._replace(min_length=shortest, no_repeat_ngram=options.no_repeat_ngram)
    drawing = Sampling(options.temperature, options.top_p, seed) if options.num_samples else None
    beams = search(steps, size, length, options.length_penalty, rules, drawing)
    (heads, betas), said = beams.trace, beams.tokens != NULL
    beams = beams._replace(
        trace=(tf.where(said[..., None, None], heads, 0.0), tf.where(said, betas, 0.0))
    )
    tokens, log_probs, scores, (heads, betas) = map_tensors(lambda x: x[:, 0], beams)
    return Generated(tokens, scores, tf.reduce_mean(heads, axis=2), betas, log_probs, heads, beams)


def sample(
    model: keras.Model,
    loop: PlainLoop,
    started: Started,
    num_samples: int | tf.Tensor,
    max_length: int | tf.Tensor,
    temperature: float = 1.0,
    given: tf.Tensor | None = None,
) -> tf.Tensor:
    """Draw captions (N, num_samples, max_length + 1) independently, `<START>` included."""
    started = map_tensors(tf.stop_gradient, started)
    steps = stepper(model, loop, started, num_samples, max_length)
    seed = tf.cast(model.seeds.next(), tf.int32)
    tokens = sampling.sample(steps, num_samples, max_length, seed, temperature, given)
    return tf.concat([tf.fill([*shape_of(tokens)[:2], 1], START), tokens], axis=-1)


class CompiledSearch:
    """`best_captions` as a graph, traced once for each set of options whatever the batch size."""

    def __init__(self, model: keras.Model, search: Callable | None = None) -> None:
        self._model, self._search = model, search or functools.partial(best_captions, model)
        self._graph = functools.lru_cache(maxsize=16)(self._trace)

    def __call__(
        self, features: tf.Tensor, mask: tf.Tensor | None, given: Mapping[str, Any], rules: Rules
    ) -> Any:
        if given.keys() & {"temperature", "top_p"}:
            given = {"num_samples": 1, **given}
        options, loops = Decoding.of(given), self._model.loops
        features = tf.cast(features, tf.float32)
        if not tf.executing_eagerly():
            return self._search(features, mask, options, rules, options.seed)
        with loops.tracing(xla=None):
            loops.check(features, mask, None)
            signature = loops.obstacle(), *loops.signature()
            graph = self._graph(options.changed(seed=0), rules, mask is not None, signature)
            return graph(options.seed, features, *[mask] * (mask is not None))

    def _trace(self, options: Decoding, rules: Rules, masked: bool, _signature: tuple) -> Callable:
        def run(seed: tf.Tensor, features: tf.Tensor, *mask: tf.Tensor) -> Any:
            return self._search(features, mask[0] if mask else None, options, rules, seed)

        shape = [None, *self._model.dim_feature]
        signature = [tf.TensorSpec([], "int32"), tf.TensorSpec(shape)]
        signature += [tf.TensorSpec(shape[:2], "bool")] * masked
        return tf.function(run, input_signature=signature, autograph=False)
