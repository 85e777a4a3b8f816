"""Training and decoding speed, beside a line-by-line port and a PyTorch peer. Needs no data set.

    python benchmarks/speed.py --json

Each side runs in a process of its own, for its peak memory. They take turns, a round at a time,
so that a change in the machine's speed falls on all. "own" is ours with an attention of a user's
own, which gets a copy of the grid for each caption. The peer trains only if PyTorch is installed.
"""

import argparse
import contextlib
import functools
import importlib.util
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent))

import show_attend_tell as sat
from benchmarks.common import new_process, peak_memory, report, timed
from show_attend_tell.datasets.text.tokens import END, START
from show_attend_tell.encoders.features.batching import plan_batches
from show_attend_tell.support.tensorflow_setup import prefer_onednn

L, D, M, H, A, V = 196, 512, 512, 512, 512, 3000
PHOTOS, CAPTIONS, BATCHES = 16, 5, 8
DECODED_PHOTOS, BEAMS, DECODED_STEPS = 64, 3, 12

# How many Flickr8k captions take 0, 1, 2, ... steps, <END> included.
LENGTH_COUNTS = np.array(
    [0, 0, 2, 25, 178, 472, 1176, 2647, 3415, 3907, 4431, 4560, 4195, 3721, 3083, 2506, 1782,
     1372, 906, 703, 483, 277, 188, 140, 97, 65, 46, 26, 16, 12, 14, 5, 5, 1, 3, 0, 0, 1]
)  # fmt: skip

WORD_PRODUCTS = (M + D + H) * 4 * H + H * (A + 1 + M) + D * M + M * V + L * D
GRID_PRODUCTS = L * D * A + 2 * D * H

_work: list[Callable[[], Any]] = []  # this process's side


def make_captions() -> np.ndarray:
    """(photos, CAPTIONS, T+1), with Flickr8k's lengths and words that follow Zipf's law."""
    random = np.random.default_rng(0)
    shape = (PHOTOS * BATCHES * 50, CAPTIONS)
    steps = random.choice(len(LENGTH_COUNTS), (*shape, 1), p=LENGTH_COUNTS / LENGTH_COUNTS.sum())
    zipf = 1 / np.arange(1, V - 3)
    words = 4 + random.choice(V - 4, (*shape, len(LENGTH_COUNTS)), p=zipf / zipf.sum())
    position = np.arange(len(LENGTH_COUNTS))
    captions = np.where(position < steps, words, 0) + END * (position == steps)
    captions[..., 0] = START
    return captions.astype(np.int32)


def make_batches(side: str) -> list[np.ndarray]:
    """BATCHES batches, spread evenly from an epoch's shortest to its longest."""
    captions, random = make_captions(), np.random.default_rng(1)
    if side in ("ours", "own"):
        longest = (captions != 0).sum(-1).max(-1)
        epoch = [captions[rows] for rows in plan_batches(longest, PHOTOS, random)]
    else:
        shuffled = random.permutation(captions.reshape(-1, captions.shape[-1]))
        epoch = np.split(shuffled, len(captions) // PHOTOS)
    epoch = [batch[..., : (batch != 0).sum(-1).max()] for batch in epoch]
    epoch.sort(key=lambda batch: batch.shape[-1])
    stride = len(epoch) // BATCHES
    return epoch[stride // 2 :: stride]


def set_up(task: str, side: str) -> dict[str, float]:
    """Prepare this process's work, and do it once. Returns what is known of it."""
    facts = set_up_peer() if side == "pytorch" else set_up_tensorflow(task, side)
    first, second = timed(_work[0]), timed(_work[0])
    run_round()
    return {**facts, "compile_seconds": first - second}


def set_up_peer() -> dict[str, float]:
    from benchmarks import pytorch_peer

    step, batches = (
        pytorch_peer.make_step(V, L, D, M, H, A, PHOTOS * CAPTIONS),
        make_batches("pytorch"),
    )
    _work.extend(functools.partial(step, batch) for batch in batches)
    return sizes(batches)


def sizes(batches: list[np.ndarray]) -> dict[str, float]:
    words = statistics.mean(int(np.count_nonzero(batch[..., 1:])) for batch in batches)
    return {"steps": statistics.mean(batch.shape[-1] - 1 for batch in batches), "words": words}


def set_up_tensorflow(task: str, side: str) -> dict[str, float]:
    prefer_onednn()  # as the command line does, and as PyTorch has it
    import keras
    import tensorflow as tf

    from benchmarks.baseline import Baseline
    from show_attend_tell.layers import AttentionLayer
    from show_attend_tell.training.loop import make_step

    keras.utils.set_random_seed(0)
    attention = type("Own", (AttentionLayer,), {})() if side == "own" else "soft"
    model = sat.CaptionGenerator(V, (L, D), M, H, dim_attention=A, attention=attention)
    baseline = Baseline(model)
    if task == "train":
        optimizer, batches = keras.optimizers.Adam(), make_batches(side)
        optimizer.build(model.trainable_variables)
        features = tf.random.normal([len(batches[0]), L, D])
        if side != "baseline":
            step = make_step(model, optimizer)
        else:
            step = tf.function(
                lambda features, captions: baseline.train_step(optimizer, features, captions),
                input_signature=[tf.TensorSpec([None, L, D]), tf.TensorSpec([None, None], "int32")],
            )
        _work.extend(functools.partial(step, features, tf.constant(b)) for b in batches)
        facts = sizes(batches)
    else:
        model.deep_output.b_out.assign(-1e4 * np.eye(V)[END])  # so that no caption ends early
        features = tf.random.normal([DECODED_PHOTOS, L, D])
        if side != "baseline":
            _work.append(lambda: model.generate(features, BEAMS, DECODED_STEPS).tokens.numpy())
        else:
            _work.append(lambda: [baseline.beam_search(f, BEAMS, DECODED_STEPS) for f in features])
        facts = {}
    return facts


def run_round() -> float:
    return statistics.mean(timed(work) for work in _work)


def matmul_rate() -> float:
    """GFLOP/s on a large square product."""
    prefer_onednn()
    import tensorflow as tf

    x = tf.random.normal([2048, 2048])
    return 2 * 2048**3 / min(timed(lambda: x @ x) for _ in range(12)) / 1e9


def compare(task: str, rounds: int, captions: int) -> dict[str, dict[str, float]]:
    has_peer = task == "train" and importlib.util.find_spec("torch") is not None
    names = ["baseline", "own", "ours"] + ["pytorch"] * has_peer
    with contextlib.ExitStack() as stack:
        sides = {side: stack.enter_context(new_process()) for side in names}
        results = {side: pool.submit(set_up, task, side).result() for side, pool in sides.items()}
        seconds: dict[str, list[float]] = {side: [] for side in sides}
        for number in range(rounds):
            print(f"{task}: round {number + 1} of {rounds}", file=sys.stderr)
            for side, pool in sides.items():
                seconds[side].append(pool.submit(run_round).result())
        for side, pool in sides.items():
            results[side]["seconds"] = statistics.median(seconds[side])
            results[side]["captions_per_second"] = captions / results[side]["seconds"]
            results[side]["peak_memory_mb"] = pool.submit(peak_memory).result()
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    train = compare("train", arguments.rounds, PHOTOS * CAPTIONS)
    decode = compare("decode", 2 * arguments.rounds, DECODED_PHOTOS)
    peak = matmul_rate()
    # A multiply and an add for each product, once forwards and twice backwards.
    useful = 6 * (train["ours"]["words"] * WORD_PRODUCTS + PHOTOS * GRID_PRODUCTS) / 1e9
    figures = {
        "train_speedup": train["baseline"]["seconds"] / train["ours"]["seconds"],
        "decode_speedup": decode["baseline"]["seconds"] / decode["ours"]["seconds"],
        "own_attention_slowdown": train["own"]["seconds"] / train["ours"]["seconds"],
        "matmul_gflops": peak,
        "share_of_matmul_rate": useful / train["ours"]["seconds"] / peak,
        "train": train,
        "decode": decode,
    }
    if "pytorch" in train:
        figures["times_the_pytorch_peer"] = train["pytorch"]["seconds"] / train["ours"]["seconds"]
    report(figures, one_line=arguments.json)


if __name__ == "__main__":
    main()
