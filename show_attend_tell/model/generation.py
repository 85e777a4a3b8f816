"""Writing captions: a model's step, handed to the searches."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import keras
import tensorflow as tf

from ..datasets.text.tokens import NULL, START
from ..decoders.grid import Start
from ..decoders.protocol import completed
from ..decoders.rows import Rows
from ..layers.added_losses import added_meanwhile
from ..layers.base import given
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
    start: Start,
    rows: Rows,
    max_length: int | tf.Tensor,
    hard_mode: str | None = None,
    seed: int | tf.Tensor = 0,
) -> Stepper:
    """The decoder's step for these rows, as a search takes it. Its maps are α and β."""
    count, locations = rows.photos * rows.per_photo, shape_of(start.grid.features)[1]
    shape = [max_length, count, locations]
    draws = model.kind.decoding_draws(hard_mode or model.hard_mode, shape, seed)
    photo = model.decoder.for_rows(start.photo, rows)
    ban = never_emitted(model.vocab_size, model.unknown_id)

    def step(t: tf.Tensor, *by_photo: Any) -> tuple:
        words, state = map_tensors(lambda x: rows.by_row(x, count), by_photo)
        draw = draws and draws.map(lambda x: x[t])
        out, state = model.decoder.step(photo, model.embed(words), state, False, **given(draw=draw))
        out = completed(out)
        maps = [tf.cast(x, tf.float32) for x in (model.kind.applied(out.alpha, draw), out.beta)]
        return map_tensors(
            rows.by_photo, (tf.nn.log_softmax(model.read_out(out)) + ban, state, maps)
        )

    return Stepper(step, rows.photos, start.state, ([model.num_maps, locations], []))


def best_captions(
    model: keras.Model,
    features: tf.Tensor,
    mask: tf.Tensor | None,
    options: Decoding,
    rules: Rules,
    seed: int | tf.Tensor,
    search: Callable[..., Beams] = beam_search,
) -> Generated:
    start, size = model.start((features, mask)), options.num_samples or options.beam_size
    rows = Rows(shape_of(features)[0], size * Stages(rules.required).count)
    length, shortest = options.max_length, max(rules.min_length, options.min_length)
    steps = stepper(model, start, rows, length, options.hard_mode, seed)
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
    start: Start,
    num_samples: int | tf.Tensor,
    max_length: int | tf.Tensor,
    temperature: float = 1.0,
    dictated: tf.Tensor | None = None,
) -> tf.Tensor:
    """Draw captions (N, num_samples, max_length + 1) independently, `<START>` included."""
    start = map_tensors(tf.stop_gradient, start)
    rows = Rows(shape_of(start.grid.features)[0], num_samples, model.fuses())
    steps, seed = stepper(model, start, rows, max_length), tf.cast(model.seeds.next(), tf.int32)
    with added_meanwhile(model):  # what layers add to the loss here does not count
        tokens = sampling.sample(steps, num_samples, max_length, seed, temperature, dictated)
    return tf.concat([tf.fill([rows.photos, num_samples, 1], START), tokens], axis=-1)


class CompiledSearch:
    """`best_captions` as a graph, traced once for each set of options whatever the batch size."""

    def __init__(self, model: keras.Model, search: Callable | None = None) -> None:
        self._model, self._search = model, search or functools.partial(best_captions, model)
        self._graph = functools.lru_cache(maxsize=16)(self._trace)

    def __call__(
        self, features: tf.Tensor, mask: tf.Tensor | None, chosen: Mapping[str, Any], rules: Rules
    ) -> Any:
        if chosen.keys() & {"temperature", "top_p"}:
            chosen = {"num_samples": 1, **chosen}
        options, features = Decoding.of(chosen), tf.cast(features, tf.float32)
        if not tf.executing_eagerly() or tf.config.functions_run_eagerly():
            return self._search(features, mask, options, rules, options.seed)
        graph = self._graph(
            options.changed(seed=0), rules, mask is not None, self._model.signature()
        )
        return graph(features, mask, tf.constant(options.seed))

    def _trace(self, options: Decoding, rules: Rules, masked: bool, _signature: tuple) -> Callable:
        shape = [None, *self._model.dim_feature]
        mask = tf.TensorSpec(shape[:2], "bool") if masked else None
        return tf.function(
            lambda features, mask, seed: self._search(features, mask, options, rules, seed),
            autograph=False,
        ).get_concrete_function(tf.TensorSpec(shape), mask, tf.TensorSpec([], "int32"))
