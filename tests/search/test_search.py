"""The searches, on a made-up model whose next word depends on the whole prefix."""

import itertools

import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell.layers.ops import IMPOSSIBLE
from show_attend_tell.search.beams import beam_search
from show_attend_tell.search.loop import Stepper
from show_attend_tell.search.rules import Rules
from show_attend_tell.search.sampling import Sampling, sample

V, T, PHOTOS = 5, 4, 3  # the words are 2 (<END>), 3 and 4
LOGITS = np.random.default_rng(0).normal(size=(PHOTOS * V**T, V)).astype("float32")
LOGITS[:, :2] = IMPOSSIBLE
TABLE = tf.nn.log_softmax(LOGITS).numpy()


def step(t, words, prefix):
    prefix = prefix * V + words
    return tf.gather(TABLE, prefix), prefix, [tf.cast(prefix, tf.float32)]


def of(photos):
    return Stepper(step, len(photos), tf.constant(list(photos)), map_shapes=[[]])


def every_caption(photo):
    """tokens → (log-probability, the prefix's code at each step)."""
    found = {}
    for words in itertools.product([2, 3, 4], repeat=T):
        words = words[: words.index(2) + 1] if 2 in words else words
        codes = list(itertools.accumulate([photo, 1, *words[:-1]], lambda a, b: a * V + b))[1:]
        padding = [0] * (T - len(words))
        found[(*words, *padding)] = TABLE[codes, list(words)].sum(), codes + padding
    return found


@pytest.mark.parametrize("length_penalty", [0.0, 1.0])
def test_a_wide_beam_equals_exhaustive_search(length_penalty):
    beams = beam_search(of(range(PHOTOS)), 40, T, length_penalty)
    for photo in range(PHOTOS):
        known = every_caption(photo)
        scores = {c: p / np.count_nonzero(c) ** length_penalty for c, (p, _) in known.items()}
        ranked, count = sorted(known, key=scores.get, reverse=True), len(known)
        assert [tuple(row) for row in beams.tokens[photo, :count].numpy()] == ranked
        np.testing.assert_allclose(beams.scores[photo, :count], [scores[c] for c in ranked], 1e-5)
        codes = np.where(ranked, beams.trace[0][photo, :count], 0)
        assert codes.tolist() == [known[caption][1] for caption in ranked]
        assert np.max(beams.scores[photo, count:]) < -1e6


def test_a_photo_s_caption_does_not_depend_on_its_batch():
    together = beam_search(of(range(PHOTOS)), 2, T)
    for photo in range(PHOTOS):
        alone = beam_search(of([photo]), 2, T)
        for mine, all_of_them in zip(alone[:3], together[:3], strict=True):
            np.testing.assert_array_equal(mine[0], all_of_them[photo])


def test_samples_follow_the_model_s_distribution():
    tokens = sample(of([1]), 20_000, T, tf.constant([0, 0]))[0].numpy()
    for caption, (log_p, _) in every_caption(1).items():
        assert (tokens == caption).all(axis=1).mean() == pytest.approx(np.exp(log_p), abs=0.012)


def runs(caption, size):
    words = [word for word in caption if word]
    return [tuple(words[i : i + size]) for i in range(len(words) - size + 1)]


def obeys(caption, rules, no_repeat):
    repeats = no_repeat and len(set(runs(caption, no_repeat))) < len(runs(caption, no_repeat))
    return (
        caption[: len(rules.prefix)] == rules.prefix
        and not any(phrase in runs(caption, len(phrase)) for phrase in rules.banned)
        and all(phrase in runs(caption, len(phrase)) for phrase in rules.required)
        and not repeats
        and sum(word > 2 for word in caption) >= rules.min_length
    )


@pytest.mark.parametrize(
    ("rules", "no_repeat"),
    [
        (Rules(prefix=(4, 3)), 0),
        (Rules(banned=((3,),)), 0),
        (Rules(banned=((3, 4, 3),)), 0),
        (Rules(required=((3,), (4,))), 0),
        (Rules(required=((3, 3, 4),)), 0),
        (Rules(banned=((3, 4), (4, 4, 2), (3, 3))), 0),
        (Rules(min_length=2), 0),
        (Rules(), 1),
        (Rules(), 2),
        (Rules((3,), ((4, 4),), ((4, 3),)), 2),
        (Rules(banned=((3,),), required=((3,),)), 0),
    ],
)
def test_constrained_search_equals_exhaustive_search(rules, no_repeat):
    beams = beam_search(of(range(PHOTOS)), 40, T, 1.0, rules._replace(no_repeat_ngram=no_repeat))
    for photo in range(PHOTOS):
        known = {c: p for c, (p, _) in every_caption(photo).items() if obeys(c, rules, no_repeat)}
        scores = sorted(((p / np.count_nonzero(c), c) for c, p in known.items()), reverse=True)
        found = np.isfinite(beams.scores[photo])
        assert list(map(tuple, beams.tokens[photo].numpy()[found])) == [c for _, c in scores]
        np.testing.assert_allclose(beams.scores[photo][found], [x for x, _ in scores], 1e-5)


def drawn(count, seeds, temperature=1.0, top_p=1.0):
    def draw(seed):
        sampling = Sampling(temperature, top_p, seed)
        return beam_search(of([1]), count, T, sampling=sampling).tokens[0]

    draw = tf.function(draw, autograph=False)
    return [list(map(tuple, draw(tf.constant(seed)).numpy())) for seed in range(seeds)]


def test_sampled_captions_differ_and_are_drawn_without_replacement():
    draws, p = drawn(2, 1500), {c: np.exp(x) for c, (x, _) in every_caption(1).items()}
    assert all(first != second for first, second in draws)
    for caption in p:
        second = sum(p[c] * p[caption] / (1 - p[c]) for c in p if c != caption)
        shares = np.mean([[each == caption for each in pair] for pair in draws], axis=0)
        assert shares == pytest.approx([p[caption], second], abs=0.035)


def test_a_low_temperature_or_top_p_samples_the_greedy_caption():
    greedy = tuple(beam_search(of([1]), 1, T).tokens[0, 0].numpy())
    assert drawn(1, 20, temperature=0.01) == drawn(1, 20, top_p=0.01) == [[greedy]] * 20
