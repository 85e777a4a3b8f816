"""Fits the doubt of naming to verdicts on the default model's captions.

    python -m tools.doubt PICTURES [PICTURES ...]

`data/world/verdicts.tsv` has the verdicts, and the folders hold the pictures that it names. A
caption that has changed since it was judged is printed, and left out.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from more_itertools import chunked

import show_attend_tell as sat
from show_attend_tell.encoders.features.cache import FeatureCache
from show_attend_tell.naming.agreement import WEIGHTS, signs
from show_attend_tell.support import files
from tools.teacher.sources import WORLD

FALSE_ALARMS = 0.17  # the share of true captions that is to be marked
SHRINKAGE = 3.0


def fit(x: np.ndarray, is_true: np.ndarray) -> np.ndarray:
    """A logistic regression by Newton's method. The first column of `x` is all ones.

    >>> x = np.column_stack([np.ones(200), np.linspace(-1, 1, 200)])
    >>> weights = fit(x, x[:, 1] > 0)
    >>> round(float(np.mean((x @ weights < 0)[x[:, 1] > 0])), 2)
    0.17
    """
    weights, ridge = np.zeros(x.shape[1]), np.diag(SHRINKAGE * x.var(axis=0) + 1e-9)
    for _ in range(25):
        chances = 1 / (1 + np.exp(-x @ weights))
        curvature = (x.T * chances * (1 - chances)) @ x + ridge
        weights += np.linalg.solve(curvature, x.T @ (is_true - chances) - ridge @ weights)
    weights[0] -= np.quantile(x[is_true] @ weights, FALSE_ALARMS)
    return weights


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pictures", type=Path, nargs="+")
    folders, captioner = parser.parse_args().pictures, sat.Captioner.load(int8=True)
    lines = (WORLD / "verdicts.tsv").read_text("utf-8").splitlines()
    judged = list(csv.DictReader(lines, delimiter="\t"))
    paths = [next(filter(Path.exists, (x / row["picture"] for x in folders))) for row in judged]
    cache, writer, rows, verdicts = FeatureCache(captioner.encoder), captioner.writer(), [], []
    for some in chunked(zip(judged, cache.fill(paths), strict=True), 64):
        grids = np.float32(cache.read([place for _, place in some]))  # type: ignore[misc]
        beams = captioner.write(grids)[0].beams
        found = signs(writer.nouns, writer.tagger.match(grids), beams.tokens, beams.log_probs)
        for n, (row, _) in enumerate(some):
            if (text := " ".join(writer.vocabulary.decode(beams.tokens[n, 0]))) != row["caption"]:
                print(f"{row['picture']}\t{text}")
                continue
            rows.append([float(sign[n, 0]) for sign in found.values()])
            verdicts.append(row["true and sensible"] == "yes")
    x, is_true = np.array(rows), np.array(verdicts)
    weights = fit(x, is_true)
    files.write_json(WEIGHTS, dict(zip(found, weights.round(3).tolist(), strict=True)))
    marked = x @ weights < 0
    print(f"It marks {marked[~is_true].sum()} of {(~is_true).sum()} false captions,", end=" ")
    print(f"and {marked[is_true].sum()} of {is_true.sum()} true ones")
