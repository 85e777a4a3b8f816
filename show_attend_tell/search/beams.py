"""Beam search, which with a `Sampling` draws different captions instead of the best."""

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END, NULL, START
from ..layers.ops import IMPOSSIBLE, map_tensors
from .loop import Captions, Choice, Stepper, decode, maps_by_caption, pick
from .rules import Rules, Stages, forbidden, without
from .sampling import Sampling, shifted_to

_LAST = np.finfo(np.float32).min  # a rank below any caption's


class Beams(NamedTuple):
    """K captions a photo, best first. After its `<END>` a caption's entries are all zero."""

    tokens: tf.Tensor  # (N, K, T)
    log_probs: tf.Tensor  # (N, K, T), each word's
    scores: tf.Tensor  # (N, K), their sum over length ** length_penalty; -inf for a spare beam
    trace: Any  # (N, K, T, ...), the step's maps


class _Standing(NamedTuple):
    """How the captions so far compare, (N, B) each."""

    total: tf.Tensor  # the log-probability
    length: tf.Tensor
    proposed: tf.Tensor  # in sampling, the log-probability of having been drawn
    rank: tf.Tensor


def beam_search(
    model: Stepper,
    beam_size: int,
    max_length: int,
    length_penalty: float = 0.0,
    rules: Rules = Rules(),  # noqa: B008
    sampling: Sampling | None = None,
) -> Beams:
    """Keep the `beam_size` best captions of each photo at every step. Size 1 is greedy search.

    A caption that has ended keeps its place for as long as its score earns it, and one that never
    ends is returned as it stands at `max_length`. With required words, each of their `Stages` has
    `beam_size` places, so a step gets B = stages · K rows.
    """
    photos, stages = model.photos, Stages(rules.required)
    places = stages.count * beam_size
    stage_of = np.arange(places) // beam_size

    def candidates(t: tf.Tensor, so_far: Captions, log_probs: tf.Tensor) -> tuple[tf.Tensor, ...]:
        """The words that might go on from each caption, with log p and the sampler's log p."""
        size = log_probs.shape[-1]
        required = tf.constant(np.isin(np.arange(size), stages.words))
        log_probs = without(log_probs, forbidden(rules, t, so_far.tokens, size))
        if stages.words:  # only a caption that has them all may end
            early = (stage_of[:, None] < stages.count - 1) & (np.arange(size) == END)
            log_probs = without(log_probs, tf.constant(early))
        proposal = merit = log_probs
        if sampling:
            proposal = sampling.proposal(log_probs, required)
            log_probs = without(log_probs, proposal < IMPOSSIBLE / 2)
            merit = proposal + sampling.noise(t, [places, size])
        # No caption can place more than beam_size words, so only those need to be compared.
        others = tf.where(required, _LAST, merit) if stages.words else merit
        words = tf.math.top_k(others, min(beam_size, size - len(stages.words))).indices
        if stages.words:
            each = tf.broadcast_to(stages.words, [photos, places, len(stages.words)])
            words = tf.concat([words, each], axis=-1)
        # A caption that has ended has one way to go on: as it is.
        ended = so_far.words[..., None] == NULL
        carried = tf.where(tf.range(words.shape[-1]) == 0, 0.0, IMPOSSIBLE)
        picked = (tf.gather(x, words, batch_dims=2) for x in (log_probs, proposal, merit))
        return tf.where(ended, NULL, words), *(tf.where(ended, carried, x) for x in picked)

    def choose(t: tf.Tensor, so_far: Captions, log_probs: tf.Tensor) -> Choice:
        beam = so_far.notes
        words, log_probs, proposal, merit = candidates(t, so_far, log_probs)  # (N, B, width)
        width = words.shape[-1]
        total, proposed = beam.total[..., None] + log_probs, beam.proposed[..., None] + proposal
        length = beam.length + tf.cast(so_far.words != NULL, tf.float32)
        if sampling:
            rank = shifted_to(beam.rank, beam.proposed[..., None] + merit)
        else:
            rank = total / tf.maximum(length, 1.0)[..., None] ** length_penalty
        rank = tf.reshape(
            tf.where(total > IMPOSSIBLE / 2, rank, _LAST), [photos, 1, places * width]
        )

        columns = np.maximum(np.arange(width) - (width - len(stages.words)) + 1, 0)
        leads_to = stages.after[stage_of][:, columns].ravel()
        by_stage = tf.where(leads_to == np.arange(stages.count)[:, None], rank, _LAST)
        rank, best = (tf.reshape(x, [photos, places]) for x in tf.math.top_k(by_stage, beam_size))

        def of_best(x: tf.Tensor) -> tf.Tensor:
            return pick(tf.reshape(x, [photos, places * width]), best)

        parents, spare = best // width, rank == _LAST
        tokens = tf.where(spare, NULL, of_best(words))
        total = tf.where(spare, IMPOSSIBLE, of_best(total))
        standing = _Standing(total, pick(length, parents), of_best(proposed), rank)
        following = tf.where(tokens == END, NULL, tokens)
        return Choice(tokens, following, of_best(log_probs), parents, standing)

    # The beams start out the same, so only the first is live.
    is_first, zeros = np.arange(places) == 0, tf.zeros([photos, places])
    first = tf.cast(zeros, tf.int32) + tf.where(is_first, START, NULL)
    standing = _Standing(zeros + tf.where(is_first, 0.0, IMPOSSIBLE), zeros, zeros, zeros)
    end = decode(model, choose, first, standing, max_length)
    total, length, *_ = end.notes
    spare = total < IMPOSSIBLE / 2
    tokens = tf.where(spare[..., None], NULL, end.tokens)
    scores = tf.where(spare, -np.inf, total / tf.maximum(length, 1.0) ** length_penalty)
    beams = Beams(
        tokens, tf.where(tokens == NULL, 0.0, end.log_probs), scores, maps_by_caption(end)
    )
    return map_tensors(lambda x: x[:, -beam_size:], beams)
