"""What was understood of a data set, for a look before an hour is spent on it."""

from statistics import fmean
from typing import Any

from more_itertools import flatten

from .dataset import CaptionDataset
from .text.vocabulary import Vocabulary


def summarize(data: CaptionDataset) -> dict[str, Any]:
    vocabulary = Vocabulary.build(data.captions("train") if "train" in data.splits else [])
    splits = {}
    for name in data.splits:
        captions = list(map(vocabulary.tokenize, data.captions(name)))
        lengths = list(map(len, captions))
        known = sum(word in vocabulary for word in flatten(captions))
        splits[name] = {
            "images": len(data[name]),
            "captions": len(lengths),
            "words": {
                "min": min(lengths),
                "mean": round(fmean(lengths), 1),
                "max": max(lengths),
            },
            "vocabulary_coverage": round(known / max(sum(lengths), 1), 4),
        }
    return {
        "format": data.format,
        "splits": splits,
        "vocabulary_size": len(vocabulary),
        "missing": list(data.missing),
        "in_two_splits": data.in_two_splits(),
        "skipped": list(data.skipped),
    }
