"""Memory and step time at COCO's size and at a tenth of it, on generated features.

python -m benchmarks.scale [--width 128]

It fills a temporary feature cache (5.7 GB at this width), and runs `train` for some steps. The two
sizes take turns, so that a change in the machine's speed falls on both.
"""

import argparse
import contextlib
import itertools
import multiprocessing
import os
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

import show_attend_tell as sat
from benchmarks.common import new_process, peak_memory, report

PHOTOS, CAPTIONS, WORDS = 113_000, 567_000, 9000
SHARES, ROUNDS, STEPS = (0.1, 1.0), 8, 20


def make_data(share: float) -> sat.CaptionDataset:
    """Both sizes use all the words, so that their models are the same."""
    random, photos, count = np.random.default_rng(0), round(share * PHOTOS), round(share * CAPTIONS)
    words = itertools.cycle(
        map("".join, itertools.islice(itertools.product("bcdfghjklm", repeat=4), WORDS))
    )
    texts = [" ".join(itertools.islice(words, n)) for n in 8 + random.poisson(2.5, count)]
    train = [sat.Example(str(i), str(i).encode(), tuple(texts[i::photos])) for i in range(photos)]
    return sat.CaptionDataset({"train": train[100:], "val": train[:100]})


def measure(share: float, width: int, folder: str, turn: threading.Barrier) -> dict[str, float]:
    import keras

    from show_attend_tell.encoders.encoder import Encoder

    class Generated(Encoder):
        def encode_each(self, photos: Any, flip: bool = False) -> Any:
            grids = np.random.default_rng(0).normal(size=(64, 196, width)).astype(np.float16)
            return (grids[i % 64] for i, _ in enumerate(photos))

    class EnoughError(Exception):
        pass

    seconds: list[float] = []

    def turns() -> Iterator[None]:
        """It goes on after each step."""
        for running in ROUNDS * SHARES:
            turn.wait()
            for _ in range(STEPS * (running == share)):
                start = time.perf_counter()
                yield
                seconds.append(time.perf_counter() - start)
        raise EnoughError

    steps = turns()
    timing = keras.callbacks.LambdaCallback(on_train_batch_end=lambda *_: next(steps))
    os.environ["SAT_CACHE_DIR"] = folder
    encoder = Generated("generated", 28, (14, 14, width), "0")
    with contextlib.suppress(EnoughError):
        sat.train(
            make_data(share), os.path.join(folder, "run"), encoder=encoder, callbacks=[timing]
        )
    return {"step_seconds": statistics.median(seconds), "peak_memory_mb": peak_memory()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--width", type=int, default=128)
    width = parser.parse_args().width
    with contextlib.ExitStack() as stack:
        turn = stack.enter_context(multiprocessing.Manager()).Barrier(len(SHARES), timeout=900)
        runs = {}
        for share in SHARES:
            folder = stack.enter_context(tempfile.TemporaryDirectory())
            runs[share] = stack.enter_context(new_process()).submit(
                measure, share, width, folder, turn
            )
        for share, run in runs.items():
            report({"photos": round(share * PHOTOS), **run.result()}, one_line=True)
