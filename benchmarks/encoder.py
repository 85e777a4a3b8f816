"""The default model's encoder, from pixels to grid, against PyTorch and ONNX Runtime.

    pip install ".[benchmarks]" && python -m benchmarks.encoder --json

Each side has a process of its own. A peer first tries every batch size, with the cores sharing a
batch and with a batch for each core, and keeps its best. Then all take turns.
"""

import argparse
import contextlib
import functools
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import show_attend_tell as sat
from benchmarks import peers
from benchmarks.common import in_turns, new_process, report, timed
from benchmarks.speed import matmul_rate
from show_attend_tell.datasets.photos.reading import read_photo
from show_attend_tell.support.progress import say

PHOTOS, BATCH_SIZES = 16, (1, 2, 4, 8)
FLOAT_PEERS = ("pytorch", "onnxruntime")

_work: list[Callable[[], np.ndarray]] = []  # this process's side


def gigaflops() -> float:
    """Of one photo's products: patches, and twelve blocks of each network."""
    networks = ((196, 768, 16), (197, 384, 14))
    blocks = sum(12 * (12 * n * d * d + 2 * n * n * d) for n, d, _ in networks)
    return 2 * (blocks + sum(196 * d * 3 * patch**2 for _, d, patch in networks)) / 1e9


def reference(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """Resized photos and their grids by the Keras layer. The weights are copied into `folder`."""
    encoder = sat.Captioner.load().encoder
    encoder.copy_to(folder)
    pixels = np.stack([encoder.resize(read_photo(photo)) for photo in sat.sample_photos()])
    return np.resize(pixels, (PHOTOS, *pixels.shape[1:])), encoder(pixels).numpy()


def set_up_ours(pixels: np.ndarray, int8: bool) -> dict[str, Any]:
    import tensorflow as tf

    from show_attend_tell.encoders.encoder import BATCH_SIZE

    encoder = sat.Captioner.load(int8=int8).encoder
    batches = np.split(pixels, len(pixels) // BATCH_SIZE)
    _work.append(lambda: np.concatenate([encoder.encode_batch(tf.unstack(x)) for x in batches]))
    return {"batch_size": BATCH_SIZE}


def set_up_peer(pixels: np.ndarray, name: str, folder: Path) -> dict[str, Any]:
    def encode(forward: Callable, photos: np.ndarray, size: int, streams: int) -> np.ndarray:
        with ThreadPoolExecutor(streams) as pool:
            return np.concatenate(list(pool.map(forward, np.split(photos, len(photos) // size))))

    cores, tried = len(os.sched_getaffinity(0)), []
    for threads in sorted({1, cores}):
        forward, streams = peers.RUNTIMES[name](folder, threads), cores // threads
        for size in BATCH_SIZES:
            encode(forward, pixels[: size * streams], size, streams)
            work = functools.partial(encode, forward, pixels, size, streams)
            tried.append((timed(work), work, {"batch_size": size, "threads_a_batch": threads}))
    _, work, choice = min(tried, key=lambda each: each[0])
    _work.append(work)
    return choice


def cosine(expected: np.ndarray) -> float:
    grids = _work[0]()[: len(expected)]
    lengths = np.linalg.norm(grids, axis=-1) * np.linalg.norm(expected, axis=-1)
    return float(np.mean((grids * expected).sum(-1) / lengths))


def rate() -> float:
    return PHOTOS / timed(_work[0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--json", action="store_true", help="print one line of JSON")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        with new_process() as pool:
            pixels, expected = pool.submit(reference, folder).result()
            peak = pool.submit(matmul_rate).result()
        with new_process() as pool:
            pool.submit(peers.export_onnx, folder).result()
        sides: dict[str, tuple] = {name: (set_up_peer, name, folder) for name in peers.RUNTIMES}
        sides |= {"ours": (set_up_ours, False), "ours_int8": (set_up_ours, True)}
        pools, rows = {name: stack.enter_context(new_process()) for name in sides}, {}
        for name, (set_up, *rest) in sides.items():
            say(f"Setting up {name}")
            rows[name] = pools[name].submit(set_up, pixels, *rest).result()
            rows[name]["cosine"] = pools[name].submit(cosine, expected).result()
        ways = {name: lambda pool=pool: pool.submit(rate).result() for name, pool in pools.items()}
        rates = in_turns(ways, arguments.rounds)
    for name, speed in rates.items():
        rows[name] |= {"photos_per_second": speed, "share_of_peak": speed * gigaflops() / peak}
    best = max(rates[name] for name in FLOAT_PEERS)
    speedups = {"float_speedup": rates["ours"] / best, "int8_speedup": rates["ours_int8"] / best}
    report({**speedups, "matmul_gflops": peak, **rows}, one_line=arguments.json)


if __name__ == "__main__":
    main()
