"""What was understood of a data set, for a look before an hour is spent on it."""

from typing import Any

import numpy as np

from .dataset import CaptionDataset
from .text.vocabulary import Vocabulary


def summarize(data: CaptionDataset) -> dict[str, Any]:
    vocabulary = Vocabulary.build(data.captions("train") if "train" in data.splits else [])
    splits = {}
    for name, examples in data.splits.items():
        lengths, known = [], 0
        for words in map(vocabulary.tokenize, data.captions(name)):
            lengths.append(len(words))
            known += sum(word in vocabulary for word in words)
        splits[name] = {
            "images": len(examples),
            "captions": len(lengths),
            "words": {
                "min": min(lengths),
                "mean": round(float(np.mean(lengths)), 1),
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
