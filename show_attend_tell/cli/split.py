"""The photos that `evaluate` and `compare` score."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from ..datasets.dataset import CaptionDataset, Example
from ..support.files import read_json
from ..support.progress import say


def add_split_argument(parser: argparse.ArgumentParser) -> None:
    splits = ("train", "val", "dev", "validation", "test", "all")
    explanation = "default: test, or else val; all, if the data has no splits of its own"
    parser.add_argument("--split", choices=splits, help=explanation)


def chosen_split(
    data: CaptionDataset, split: str | None, models: Iterable[str | None] = ()
) -> tuple[str, list[Example]]:
    """The split's name and photos. `models` are the run folders that will be scored on them."""
    if split is None and (data.split_by_lot or list(data.splits) == ["train"]):
        learners = [model for model in models if model and _has_learned_from(data, Path(model))]
        # A small set has nothing held out that is worth a score. A larger one has.
        is_small = data.split_by_lot and "test" not in data.splits
        split = "test" if learners and not is_small else "all"
        if learners and is_small:
            say(f"Warning: {learners[0]} was trained on these photos, so its scores are too high")
    split = split or "test"
    if split == "test" and "test" not in data.splits and data.splits:
        say("There is no test split, so val is used")
        data, split = data.with_val(), "val"
    everything = [example for examples in data.splits.values() for example in examples]
    return split, everything if split == "all" and everything else data[split]


def _has_learned_from(data: CaptionDataset, run: Path) -> bool:
    record = read_json(run / "training.json") if (run / "training.json").is_file() else None
    fingerprints = data.fingerprint(), data.with_test().fingerprint()
    return isinstance(record, dict) and record.get("data") in fingerprints
