import numpy as np
import pytest

from show_attend_tell import InputError, layers
from tests.helpers.models import assert_close, tiny_model


@pytest.mark.parametrize(("locations", "sides"), [(16, (4, 4)), (6, (6,))])
def test_it_is_soft_attention_times_a_gaussian_round_the_predicted_place(locations, sides):
    random = np.random.default_rng(0)
    shapes = (3, locations, 8), (3, locations, 4), (3, 10)
    features, projected, h = (random.normal(size=shape).astype("float32") for shape in shapes)
    local, soft = layers.LocalAttention(radius=3), layers.AttentionLayer()
    context, alpha = local(features, projected, h)
    soft(features, projected, h)
    soft.set_weights(local.get_weights()[:3])

    places = sides[0] / (1 + np.exp(-np.tanh(h @ local.w_p.numpy()) @ local.v_p.numpy()))
    expected = soft(features, projected, h)[1].numpy()
    for n, i in np.ndindex(expected.shape):
        centre = np.add(np.unravel_index(i, sides), 0.5)
        expected[n, i] *= np.exp(-np.sum((centre - places[n]) ** 2) / (2 * 1.5**2))
    expected /= expected.sum(1, keepdims=True)
    assert_close([alpha, context], [expected, np.einsum("nl,nld->nd", expected, features)])


def test_what_cannot_work_is_refused():
    with pytest.raises(InputError, match="needs to know the grid's size"):
        tiny_model(attention="local", dim_feature=(None, 8))
    with pytest.raises(InputError, match='attention_radius is for attention="local" alone'):
        tiny_model(attention_radius=2)
