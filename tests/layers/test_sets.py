import keras
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from show_attend_tell.layers import ISAB, MAB, PMA, SAB, DeepSets, SetTransformer
from tests.helpers.models import assert_close

keras.utils.set_random_seed(0)
EQUIVARIANT = {"SAB": SAB(8, 2), "ISAB": ISAB(8, 2, 3)}
INVARIANT = {
    "PMA": PMA(8, 2, 2),
    "SetTransformer": SetTransformer(8, 2, 3, num_seeds=2),
    "induced": SetTransformer(8, 2, 3, num_inducing=2, layer_norm=False),
    **{pool: DeepSets(16, 3, pool) for pool in ("mean", "sum", "max")},
}
LAYERS = EQUIVARIANT | INVARIANT


@pytest.mark.parametrize("name", LAYERS)
@settings(max_examples=5)
@given(
    order=st.integers(1, 7).flatmap(lambda n: st.permutations(range(n))), seed=st.integers(0, 99)
)
def test_order_and_padding_change_nothing(name, order, seed):
    layer, size, random = LAYERS[name], len(order), np.random.default_rng(seed)
    x, other = random.normal(size=(2, 1, 9, 4)).astype("float32")
    expected = np.array(layer(x[:, :size]))
    assert np.abs(expected - np.array(layer(other[:, :size]))).max() > 1e-5
    assert_close(
        layer(x[:, list(order)]), expected[:, list(order)] if name in EQUIVARIANT else expected
    )

    x[:, size:] = np.nan
    mask = np.stack([np.arange(9) < size, np.ones(9, bool)])
    padded = layer(np.concatenate([x, other]), mask=mask)[:1]
    assert_close(padded[:, :size] if name in EQUIVARIANT else padded, expected)


def test_a_keras_mask_flows_through_a_stack():
    model = keras.Sequential([keras.layers.Masking(), SAB(8, 2), ISAB(8, 2, 3), PMA(8, 2, 1)])
    x = np.random.default_rng(0).normal(size=(2, 3, 4)).astype("float32")
    padded = np.pad(x, [(0, 0), (0, 2), (0, 0)])
    model.build((None, None, 4))
    assert_close(model(padded), model(x))


def test_mab_is_its_equation():
    x, y = np.random.default_rng(0).normal(size=(2, 1, 3, 4)).astype("float32")
    mab = MAB(4, 1)
    actual = mab(x, y)
    w_q, w_k, w_v, w_o = (w.reshape(4, 4) for w in mab.attention.get_weights()[::2])

    def norm(rows):
        return (rows - rows.mean(-1, keepdims=True)) / np.sqrt(rows.var(-1, keepdims=True) + 1e-3)

    scores = np.exp((x @ w_q) @ (y @ w_k).swapaxes(1, 2) / 2)
    u = norm(x + scores / scores.sum(-1, keepdims=True) @ y @ w_v @ w_o)
    assert_close(actual, norm(u + np.maximum(u @ mab.feed_forward.kernel.numpy(), 0)))
