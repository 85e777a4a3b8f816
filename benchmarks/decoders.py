"""The four decoders on the same cached COCO features, with the same budget of training.

    python -m benchmarks.decoders COCO COCO_BOXES runs/decoders

All have the `coco` preset without its self-critical stage, on grids encoded in 8 bits. A stopped
run goes on where it was. Finished runs are kept, so a second call only scores and times them.
"""

import argparse
import dataclasses
import functools
import itertools
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import keras

import show_attend_tell as sat
from benchmarks.common import in_turns, timed
from show_attend_tell.captioning.evaluation import evaluate
from show_attend_tell.datasets.objects import read_objects
from show_attend_tell.encoders.features.inputs import CachedGrids
from show_attend_tell.encoders.features.pipeline import Batches
from show_attend_tell.model.config import DECODERS
from show_attend_tell.training import make_step
from show_attend_tell.training.presets import read_config, resolve

BUDGET: dict[str, Any] = {"int8": True, "self_critical_epochs": 0, "val_photos": 256}
TIMED_BATCHES, TIMED_PHOTOS = 4, 64
COLUMNS = (
    "decoder", "CIDEr (95%)", "less the paper's (95%)", "BLEU-4", "pointing (words)", "weights",
    "training, captions a second", "captioning, photos a second",
)  # fmt: skip


def rates(
    captioner: sat.Captioner, data: sat.CaptionDataset, batch_size: int
) -> dict[str, Callable[[], float]]:
    """Functions that measure training and beam search, from grids that are in memory."""
    model, options = captioner.model, captioner.search_options()
    train = CachedGrids(data["train"], captioner.encoder)
    epoch = Batches(train, captioner.vocabulary, batch_size, seed=0).epoch(0)
    batches = list(itertools.islice(epoch, TIMED_BATCHES))
    test = CachedGrids(data["test"][:TIMED_PHOTOS], captioner.encoder)
    grids = test.read(range(len(test.examples)))
    step, weights = (
        make_step(model, keras.optimizers.AdamW(0.0, global_clipnorm=5.0)),
        model.get_weights(),
    )

    def train_all() -> float:
        return sum(float(step(*batch)["captions"]) for batch in batches)

    def captioning() -> float:
        model.set_weights(weights)  # a step moves the batch statistics, even at a rate of 0
        return len(grids) / timed(functools.partial(model.generate, grids, **options))

    count, _ = train_all(), captioning()  # both are traced here
    return {"training": lambda: count / timed(train_all), "captioning": captioning}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("data", help="with train, val and test splits")
    add("boxes", type=Path, help="photos with annotations/instances_val.json, for pointing")
    add("out", type=Path)
    add("--photos", type=int, default=6000, help="train on the first so many")
    add("--epochs", type=int, default=3)
    add("--config", type=Path, help="other settings for all four, in TOML or JSON")
    add("--rounds", type=int, default=3, help="of timing")
    arguments = parser.parse_args()

    data = sat.load_dataset(arguments.data)
    data = dataclasses.replace(
        data, splits={**data.splits, "train": data["train"][: arguments.photos]}
    )
    boxed = [x for split in sat.load_dataset(arguments.boxes).splits.values() for x in split]
    objects = read_objects(arguments.boxes / "annotations" / "instances_val.json", boxed)
    given = BUDGET | {"epochs": arguments.epochs}
    given |= read_config(arguments.config) if arguments.config else {}
    settings = resolve("coco", given)
    for name in DECODERS:
        sat.train(data, arguments.out / name, "coco", decoder=name, **given)

    rows, paper = {}, None
    ways: dict[str, Callable[[], float]] = {}
    for name in DECODERS:
        captioner = sat.Captioner.load(arguments.out / name, int8=settings.int8)
        scores = evaluate(captioner, data["test"]).scores
        pointing = evaluate(captioner, boxed).object_scores(objects)
        paper, summary = paper or scores, scores.summary()
        rows[name] = [
            "{:.3f} ({:.3f} to {:.3f})".format(summary["cider"], *scores.intervals()["cider"]),
            ""
            if scores is paper
            else "{:+.3f} to {:+.3f}".format(*scores.intervals(paper)["cider"]),
            f"{summary['bleu_4']:.3f}",
            f"{pointing.get('pointing', math.nan):.0%} ({pointing['words_with_boxes']})",
            f"{captioner.model.count_params():,}",
        ]
        timing = rates(captioner, data, settings.batch_size)
        ways |= {f"{name} {work}": way for work, way in timing.items()}

    speeds = in_turns(ways, arguments.rounds)
    print(f"| {' | '.join(COLUMNS)} |\n|{'---|' * len(COLUMNS)}")
    for name, cells in rows.items():
        cells += [f"{speeds[f'{name} {work}']:.0f}" for work in timing]
        print(f"| {' | '.join([name, *cells])} |")


if __name__ == "__main__":
    main()
