"""No type shows that someone has edited the source, so a run starts by comparing the two loops."""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from ..datasets.text.tokens import END, START
from ..decoders.loop import PlainLoop
from ..layers.ops import map_tensors
from ..support.errors import TrainingError
from .twin import Twin


def compare(plain: PlainLoop, weights: list, *batch: tf.Tensor | None) -> None:
    """Stop unless they agree on the first two photos of `batch`: features, mask and captions."""
    exact, batch = "16" not in plain.decoder.compute_dtype, map_tensors(lambda x: x[:2], batch)
    loops = (plain, Twin(**vars(plain))) if len(batch[0]) else ()  # type: ignore[arg-type]
    results = [_results(loop, weights, exact, *batch) for loop in loops]
    for (name, expected), (_, found) in zip(*results, strict=True):
        error, size = (np.linalg.norm(np.float32(x)) for x in (found - expected, expected))
        if error > (0.01 if exact else 0.1) * size + 1e-4:
            raise TrainingError(
                f"the fast loop and the plain one differ in {name}, so the source of one has been "
                "changed. Set fast=False (--no-fast) to run the plain one as you have written it."
            )


def _results(
    loop: PlainLoop, weights: list, exact: bool, features: tf.Tensor, mask: Any, captions: Any
) -> list[tuple[str, tf.Tensor]]:
    def draws(steps: int, rows: int) -> Any:  # in half precision, near ties would fall either way
        shape = [steps, rows, features.shape[1]]
        return loop.decoder.kind.decoding_draws("sample" if exact else "expectation", shape, 0)

    results: list[tuple[str, tf.Tensor]] = []
    values = [tf.identity(tf.convert_to_tensor(weight)) for weight in weights]
    # Both loops get the same dropout, and leave no trace in the batch statistics or the seeds.
    with keras.StatelessScope(list(zip(weights, values, strict=True))), tf.GradientTape() as tape:
        step, state = loop.stepper(loop.start(features, mask, False), 1)
        for word in (START, END):
            draw = draws(1, len(features))
            *out, state = step(tf.fill([len(features)], word), state, draw and draw.at(0))
            results += zip(("a search's words", "a search's α", "a search's β"), out, strict=True)
        if captions is None:
            return results
        tape.watch(values)
        photos, per_photo, length = captions.shape
        given = captions[..., :-1], captions[..., 1:], True, draws(length - 1, photos * per_photo)
        words = loop.unroll(loop.start(features, mask, True), *given)
        results += zip(("the logits", "α", "β"), words, strict=False)
        targets = words.log_probs(), words.alphas**2
    gradients = tape.gradient(targets, values, unconnected_gradients="zero") if exact else []
    names = (f"the gradient of {weight.path}" for weight in weights)
    return results + list(zip(names, map(tf.convert_to_tensor, gradients), strict=False))
