"""Which photos go into a batch together."""

import numpy as np


def plan_batches(
    lengths: np.ndarray, batch_size: int, random: np.random.Generator | None
) -> list[np.ndarray]:
    """Indices into `lengths`, in batches of like length. Only one batch can be short.

    With `random`, lengths are blurred by a word either way and the batches are shuffled, so that
    every epoch meets new companions in a new order.
    """
    blur = random.uniform(-1, 1, len(lengths)) if random else 0
    order = np.argsort(lengths + blur, kind="stable")
    # The short batch takes the longest captions, where padding to the longest costs the most.
    return _shuffled(np.split(order, range(batch_size, len(order), batch_size)), random)


def plan_by_count(
    lengths: np.ndarray, counts: np.ndarray, batch_size: int, random: np.random.Generator | None
) -> list[np.ndarray]:
    """`plan_batches`, with photos together only if they have the same number of captions.

    A batch has more photos the fewer captions they have.
    """
    batches = []
    for count in np.unique(counts):
        members = np.flatnonzero(counts == count)
        size = max(1, round(batch_size * counts.mean() / count))
        batches += [members[batch] for batch in plan_batches(lengths[members], size, random)]
    return _shuffled(batches, random) if np.ptp(counts) else batches


def _shuffled(batches: list, random: np.random.Generator | None) -> list[np.ndarray]:
    return [batches[i] for i in random.permutation(len(batches))] if random else batches
