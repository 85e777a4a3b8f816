"""Captioning a folder, feature extraction and an epoch, as a user meets them.

python -m benchmarks.end_to_end             # 200 photos of 12 megapixels
python -m benchmarks.end_to_end FLICKR8K    # extraction and an epoch
"""

import argparse
import contextlib
import functools
import itertools
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from PIL import Image

import show_attend_tell as sat
from benchmarks import smolvlm, startup
from benchmarks.common import CLI, in_turns, new_process, report, timed
from show_attend_tell.datasets.photos.reading import read_photo

ROUNDS = 5
GRAIN = 6  # of 255. An enlarged photo without it would be a far smaller file than a camera's


@contextlib.contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as new, mock.patch.dict(os.environ, SAT_CACHE_DIR=new):
        yield


def extraction(data: sat.CaptionDataset) -> dict[str, float]:
    """Photos a second from files into an empty cache, and through the bare default encoder."""
    from show_attend_tell.encoders.encoder import BATCH_SIZE
    from show_attend_tell.encoders.features.cache import SHARD_SIZE, FeatureCache

    encoder, photos = sat.load_encoder(), [example.photo for example in data["train"][:SHARD_SIZE]]
    first_seconds = timed(lambda: encoder.encode(photos[:1]))
    batch = [encoder.resize(read_photo(photo)) for photo in photos[:BATCH_SIZE]]

    def files_to_cache() -> float:
        with empty_cache():
            return len(photos) / timed(lambda: FeatureCache(encoder).fill(photos))

    def bare() -> float:
        return 6 * len(batch) / timed(lambda: [encoder.encode_batch(batch) for _ in range(6)])

    rates = in_turns({"files_to_cache": files_to_cache, "bare": bare}, ROUNDS)
    return {**rates, "first_seconds": first_seconds}


def epoch(data: sat.CaptionDataset) -> dict[str, float]:
    """The default preset's epoch, the time its steps wait for input, and the input alone."""
    from show_attend_tell.encoders.features.inputs import CachedGrids
    from show_attend_tell.encoders.features.pipeline import Batches
    from show_attend_tell.training import make_step
    from show_attend_tell.training.optimizers import make_optimizer
    from show_attend_tell.training.presets import resolve
    from show_attend_tell.training.warm_start import starting_captioner

    settings = resolve("default")
    captioner = starting_captioner(settings, data.captions("train"), first_recipe=False)
    batches = Batches(CachedGrids(data["train"], captioner.encoder), captioner.vocabulary, seed=0)
    step = make_step(captioner.model, make_optimizer(settings, len(batches), False))
    start, stepping = time.perf_counter(), 0.0
    for batch in batches.epoch(0):
        stepping -= time.perf_counter()
        float(step(*batch)["loss"])
        stepping += time.perf_counter()
    seconds = time.perf_counter() - start
    alone = timed(lambda: sum(1 for _ in batches.epoch(1)))
    return {
        "seconds": seconds,
        "share_waiting": 1 - stepping / seconds,
        "share_input_alone": alone / seconds,
    }


def write_photos(folder: Path, count: int, size: tuple[int, int]) -> None:
    """JPEGs that all differ: parts of the sample photos, enlarged, with grain."""
    random = np.random.default_rng(0)
    grain = random.normal(0, GRAIN, (size[1], size[0], 1)).astype(np.int16)
    for number, sample in enumerate(itertools.islice(itertools.cycle(sat.sample_photos()), count)):
        image = Image.open(sample).convert("RGB")
        box = (random.uniform(0, 0.15, 4) + np.array([0, 0, 0.85, 0.85])) * (image.size * 2)
        pixels = np.asarray(image.resize(size, box=tuple(box))) + grain
        Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
            folder / f"{number:04}.jpg", quality=90
        )


def folder_of_photos(folder: Path, arguments: argparse.Namespace) -> dict[str, Any]:
    """The whole `caption` command: with its defaults, with `--int8`, and in another checkout."""
    ways = {"caption": ([], startup.HERE), "int8": (["--int8"], startup.HERE)}
    for given in (arguments.release_flags or [""]) if arguments.release else ():
        ways[f"release {given}".strip()] = given.split(), arguments.release
    sides = {}
    for name, (flags, checkout) in ways.items():
        command = [*CLI, "caption", *flags]
        startup.run([*command, "--samples"], checkout)  # downloads, checksums and bytecode
        sides[name] = functools.partial(startup.run, [*command, str(folder.resolve())], checkout)
    figures: dict[str, Any] = startup.medians(sides, arguments.rounds)
    if arguments.peer:  # only once, since it takes ten times as long
        photos = sorted(map(str, folder.resolve().iterdir()))
        startup.run([*smolvlm.COMMAND, photos[0]])
        figures["smolvlm"] = startup.run([*smolvlm.COMMAND, *photos])
    ours = figures["caption"]["seconds"]
    figures["speedup_over"] = {x: figures[x]["seconds"] / ours for x in figures if x != "caption"}
    sizes = [path.stat().st_size / 1e6 for path in folder.iterdir()]
    return figures | {"photos": len(sizes), "megabytes_a_photo": np.mean(sizes)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", nargs="?", help="a data set: measure extraction and an epoch, and no folder")
    add("--release", type=startup.checkout, help="a checkout to compare the folder with")
    add("--release-flags", action="append", help="that checkout's flags; each use is one more side")
    add("--folder", type=Path, help="of photos. If it does not exist, they are made and kept there")
    add("--photos", type=int, default=200, help="how many to make")
    add("--size", type=int, nargs=2, default=(4032, 3024), metavar=("WIDTH", "HEIGHT"))
    add("--peer", action="store_true", help="caption the folder with SmolVLM-256M too")
    add("--rounds", type=int, default=3, help="of captioning the folder")
    arguments = parser.parse_args()
    if arguments.data:
        if arguments.release or arguments.folder or arguments.peer:
            parser.error("--release, --folder and --peer have no effect with a data set")
        dataset = sat.load_dataset(arguments.data)
        report({"extraction": extraction(dataset), "epoch": epoch(dataset)})
        return
    with tempfile.TemporaryDirectory() as temporary:
        folder = arguments.folder or Path(temporary, "photos")
        if not folder.exists():
            folder.mkdir(parents=True)
            with new_process() as maker:  # a child inherits its parent's peak memory
                maker.submit(write_photos, folder, arguments.photos, arguments.size).result()
        report(folder_of_photos(folder, arguments))


if __name__ == "__main__":
    main()
