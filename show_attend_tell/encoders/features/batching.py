"""Which photos go into a batch together."""

import numpy as np


def plan_batches(
    lengths: np.ndarray, batch_size: int, random: np.random.Generator | None
) -> list[np.ndarray]:
    """Indices into `lengths`, in batches of like length. Only one batch can be short.

    With `random`, lengths are blurred by a word either way and the batches are shuffled, so that
    every epoch meets new companions in a new order.
    """
    blur = 0 if random is None else random.uniform(-1, 1, len(lengths))
    order = np.argsort(lengths + blur, kind="stable")
    # The short batch takes the longest captions, where padding to the longest costs the most.
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    return batches if random is None else [batches[i] for i in random.permutation(len(batches))]


def sizes_by_count(counts: np.ndarray, batch_size: int) -> dict[int, int]:
    """Photos a batch, for each number of captions, so that batches hold about as many captions."""
    captions = batch_size * counts.mean()
    return {int(count): max(1, round(captions / count)) for count in np.unique(counts)}


def plan_by_count(
    lengths: np.ndarray, counts: np.ndarray, batch_size: int, random: np.random.Generator | None
) -> list[np.ndarray]:
    """`plan_batches`, with photos together only if they have the same number of captions."""
    sizes, batches = sizes_by_count(counts, batch_size), []
    for count, size in sizes.items():
        members = np.flatnonzero(counts == count)
        batches += [members[batch] for batch in plan_batches(lengths[members], size, random)]
    if random is None or len(sizes) == 1:
        return batches
    return [batches[i] for i in random.permutation(len(batches))]
