"""The default model's figures that `evaluate` does not print.

python -m benchmarks.coco COCO [--split test] [--int8]
"""

import argparse

import numpy as np

import show_attend_tell as sat
from benchmarks.common import report
from benchmarks.naming import stutters
from show_attend_tell.captioning.caption import MIN_AGREEMENT
from show_attend_tell.captioning.evaluation import Evaluation, evaluate

UNFINISHED = {"a", "an", "the", "of", "in", "on", "with", "and", "at", "to", "is", "are", "its"}
UNFINISHED |= {"for", "by", "from", "next", "his", "her", "their", "that", "some", "near", "into"}
PREFIX, BANNED, REQUIRED = "there is", {"man", "sitting"}, "white"


def habits(result: Evaluation) -> dict:
    order = np.argsort([written.confidence for written in result.written])
    fifths = np.array_split(order, 5)
    is_doubtful = np.array([written.agreement < MIN_AGREEMENT for written in result.written])
    return {
        "end_in_mid_phrase": sum(written.words[-1] in UNFINISHED for written in result.written),
        "stutters": sum(map(stutters, result.captions)),
        "doubtful": float(is_doubtful.mean()),
        "cider_if_doubtful": result.scores.cider_by_photo[is_doubtful].mean(),
        "cider_if_not": result.scores.cider_by_photo[~is_doubtful].mean(),
        "distinct": len(set(result.captions)),
        "photos": len(result.captions),
        "confidence_from": [result.written[fifth[0]].confidence for fifth in fifths],
        "cider_by_fifth": [result.scores.cider_by_photo[fifth].mean() for fifth in fifths],
    }


def obeys(words: list[str]) -> bool:
    return words[:2] == PREFIX.split() and REQUIRED in words and not BANNED & set(words)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data")
    parser.add_argument("--split", default="test")
    parser.add_argument("--int8", action="store_true")
    arguments = parser.parse_args()
    captioner = sat.Captioner.load(int8=arguments.int8)
    data = sat.load_dataset(arguments.data)
    steering = {"prefix": PREFIX, "banned": BANNED, "required": REQUIRED}
    steered = evaluate(captioner, data["val"][:200], beam_size=5, **steering)
    obeying = sum(obeys(written.words) for written in steered.written)
    report({**habits(evaluate(captioner, data[arguments.split])), "steered_of_200": obeying})
