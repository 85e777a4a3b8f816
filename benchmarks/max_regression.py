"""Maximum regression (Lee et al. 2019, section 5.1): mean absolute error by kind of pooling.

python -m benchmarks.max_regression
"""

import argparse
from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf

from benchmarks.common import report
from show_attend_tell.layers import DeepSets, SetTransformer
from show_attend_tell.model.trainer import update
from show_attend_tell.support.progress import progress

BATCH_SIZE, LARGEST_SET, TEST_BATCHES = 128, 10, 200

MODELS: dict[str, Callable[[], keras.Layer]] = {
    "set_transformer": lambda: SetTransformer(64, 4, 1, decoder_sab=False, layer_norm=False),
    "mean": lambda: DeepSets(64, 1, "mean"),
    "sum": lambda: DeepSets(64, 1, "sum"),
    "max": lambda: DeepSets(64, 1, "max"),
}


def batches(count: int, seed: int) -> Iterator[np.ndarray]:
    """Sets of 1 to 10 values in [0, 100]. The sets of a batch have one size."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        size = int(random.integers(1, LARGEST_SET + 1))
        yield random.uniform(0, 100, (BATCH_SIZE, size, 1)).astype(np.float32)


def test_errors(name: str, steps: int, seed: int) -> dict[str, float]:
    """On new sets, with the last step's weights and with the weights' moving average."""
    keras.utils.set_random_seed(seed)
    model, optimizer = MODELS[name](), keras.optimizers.Adam(1e-3, use_ema=True)
    model.build((None, None, 1))
    optimizer.build(model.trainable_variables)

    graph = tf.function(input_signature=[tf.TensorSpec([BATCH_SIZE, None, 1])])

    @graph
    def error(values: tf.Tensor) -> tf.Tensor:
        largest = tf.reduce_max(values, axis=[1, 2])
        return tf.reduce_mean(tf.abs(tf.reshape(model(values), [-1]) - largest))

    @graph
    def step(values: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            loss = error(values)
        variables = model.trainable_variables
        update(optimizer, tape.gradient(loss, variables), variables, fuses=True)

    def test() -> float:
        return float(np.mean([error(batch) for batch in batches(TEST_BATCHES, seed + 1)]))

    for batch in progress(batches(steps, seed), name, total=steps):
        step(batch)
    last = test()
    optimizer.finalize_variable_values(model.trainable_variables)
    return {"last_weights": last, "averaged_weights": test()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--steps", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in MODELS:
        report({name: test_errors(name, arguments.steps, arguments.seed)}, one_line=True)
