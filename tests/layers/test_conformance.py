"""What every public layer must survive: its config, a `.keras` file, a graph and XLA."""

import keras
import numpy as np
import pytest
import tensorflow as tf

from show_attend_tell import layers
from tests.helpers.models import assert_close

GRID, PROJECTED, H, Z, X = (6, 8), (6, 4), (10,), (8,), (5,)
CASES = {
    "AttentionLayer": ({}, [GRID, PROJECTED, H]),
    "Grounding": ({"vocab_size": 9, "units": 3}, [Z]),
    "HardAttention": ({}, [GRID, PROJECTED, H]),
    "LocalAttention": ({"radius": 2.0}, [GRID, PROJECTED, H]),
    "MeanAttention": ({}, [GRID, PROJECTED, H]),
    "MultiHeadAttention": ({"num_heads": 2}, [GRID, PROJECTED, H]),
    "InitialLSTM": ({"dim_hidden": 7, "pma_heads": 2}, [GRID]),
    "ProjectFeatures": ({"dim_attention": 3}, [GRID]),
    "Selector": ({}, [Z, H]),
    "LSTMCell": ({"units": 10}, [Z, [H, H]]),
    "DeepOutput": ({"vocab_size": 9, "prev2out": False}, [X, Z, H]),
    "WordEmbedding": ({"vocab_size": 9, "dim_embed": 5}, [(4,)]),
    "MAB": ({"dim": 4, "num_heads": 2}, [(2, 3), GRID]),
    "SAB": ({"dim": 4, "num_heads": 2, "layer_norm": False}, [GRID]),
    "ISAB": ({"dim": 4, "num_heads": 2, "num_inducing": 3}, [GRID]),
    "PMA": ({"dim": 4, "num_heads": 2, "num_seeds": 2}, [GRID]),
    "SetTransformer": ({"dim": 4, "num_heads": 2, "dim_output": 3, "num_blocks": 1}, [GRID]),
    "DeepSets": ({"dim": 4, "dim_output": 3, "pool": "max"}, [GRID]),
}


def for_each(shapes, make):
    return [for_each(x, make) if isinstance(x, list) else make(x) for x in shapes]


@pytest.mark.parametrize(
    "name", [name for name in layers.__all__ if name not in ("Attention", "TiedOutput")]
)
def test_layer(name, tmp_path):
    options, shapes = CASES[name]
    layer, random = getattr(layers, name)(**options), np.random.default_rng(0)
    dtype = "int32" if name == "WordEmbedding" else "float32"
    values = for_each(shapes, lambda x: tf.constant(random.uniform(0, 2, (3, *x)).astype(dtype)))
    expected = layer(*values)
    assert options.items() <= layer.get_config().items()
    assert_close(tf.function(layer, jit_compile=True, autograph=False)(*values), expected)

    inputs = for_each(shapes, lambda shape: keras.Input(shape, dtype=dtype))
    keras.Model(tf.nest.flatten(inputs), tf.nest.flatten(layer(*inputs))).save(
        tmp_path / "layer.keras"
    )
    assert_close(
        keras.models.load_model(tmp_path / "layer.keras")(tf.nest.flatten(values)), expected, 1e-6
    )


def test_multi_head_attention_equals_keras_s():
    random = np.random.default_rng(0)
    features, h, w_k = (
        random.normal(size=s).astype("float32") for s in [(3, 6, 8), (3, 2, 10), (8, 4)]
    )
    ours = layers.MultiHeadAttention(num_heads=2)
    context, alpha = ours(features, features @ w_k, h)
    theirs = keras.layers.MultiHeadAttention(2, 2, value_dim=4, output_shape=8, use_bias=False)
    theirs.build(h.shape, features.shape)
    for weight, value in zip(theirs.weights, (ours.w_q, w_k, ours.w_v, ours.w_o), strict=True):
        weight.assign(tf.reshape(value, weight.shape))
    expected, scores = theirs(h, features, return_attention_scores=True)
    assert_close([context, alpha], [expected, np.swapaxes(scores, 1, 2)])
