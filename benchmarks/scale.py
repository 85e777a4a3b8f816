"""Memory and step time at COCO's size and at a tenth of it, on generated features.

python -m benchmarks.scale [--width 128]

It fills a temporary feature cache (5.7 GB at this width), and runs `train` for some steps.
"""

import argparse
import contextlib
import itertools
import os
import statistics
import tempfile
import time
from typing import Any
from unittest import mock

import numpy as np

import show_attend_tell as sat
from benchmarks.common import new_process, peak_memory, report

PHOTOS, CAPTIONS, WORDS, STEPS = 113_000, 567_000, 9000, 50


def make_data(share: float) -> sat.CaptionDataset:
    """Both sizes use all the words, so that their models are the same."""
    random, photos, count = np.random.default_rng(0), round(share * PHOTOS), round(share * CAPTIONS)
    words = itertools.cycle(
        map("".join, itertools.islice(itertools.product("bcdfghjklm", repeat=4), WORDS))
    )
    texts = [" ".join(itertools.islice(words, n)) for n in 8 + random.poisson(2.5, count)]
    train = [sat.Example(str(i), str(i).encode(), tuple(texts[i::photos])) for i in range(photos)]
    return sat.CaptionDataset({"train": train[100:], "val": train[:100]})


def measure(share: float, width: int, folder: str) -> dict[str, float]:
    import tensorflow as tf

    from show_attend_tell.encoders.encoder import Encoder, Network
    from show_attend_tell.training import loop, stages, warm_start

    class Generated(Encoder):
        def encode_each(self, photos: Any, flip: bool = False) -> Any:
            grids = np.random.default_rng(0).normal(size=(64, 196, width)).astype(np.float16)
            return (grids[i % 64] for i, _ in enumerate(photos))

    class EnoughError(Exception):
        pass

    times = []

    def some_steps(step: Any, batches: Any) -> Any:
        for losses in itertools.islice(loop.run_epoch(step, batches), STEPS):
            times.append(time.perf_counter())
            yield losses
        raise EnoughError

    os.environ["SAT_CACHE_DIR"] = folder
    encoder = Generated("generated", Network(lambda _: tf.zeros([1, 196, width]), 14, []))
    with (
        mock.patch.object(warm_start, "load_encoder", return_value=encoder),
        mock.patch.object(stages, "run_epoch", some_steps),
        contextlib.suppress(EnoughError),
    ):
        sat.train(make_data(share), os.path.join(folder, "run"))
    return {"step_seconds": statistics.median(np.diff(times)), "peak_memory_mb": peak_memory()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--width", type=int, default=128)
    width = parser.parse_args().width
    for share in (0.1, 1.0):
        with tempfile.TemporaryDirectory() as folder, new_process() as process:
            figures = process.submit(measure, share, width, folder).result()
        report({"photos": round(share * PHOTOS), **figures}, one_line=True)
