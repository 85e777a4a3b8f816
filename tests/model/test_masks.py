"""Sets of uneven size, such as a detector's regions."""

import keras
import numpy as np
import pytest

from show_attend_tell.training import make_step
from tests.helpers import own_parts
from tests.helpers.marks import first_is_quick
from tests.helpers.models import VARIANTS, D, L, assert_close, tiny_batch, tiny_model

SIZES = np.array([L, 2, 4, 1])
MASK = np.arange(L) < SIZES[:, None]


def padded_batch():
    features, captions = tiny_batch()
    return np.where(MASK[..., None], features, np.nan).astype("float32"), captions


@pytest.mark.parametrize("variant", first_is_quick([x for x in VARIANTS if x != "local"]))
def test_a_padded_set_gives_what_it_gives_alone(variant):
    model = tiny_model(dim_feature=(None, D), sharpen=2, **VARIANTS[variant])
    features, captions = padded_batch()
    together = model.generate(features, 2, 4, mask=MASK)
    losses = []
    for n, size in enumerate(SIZES):
        alone = model.generate(features[n, None, :size], 2, 4)
        assert_close(together.tokens[n], alone.tokens[0])
        assert_close(together.alphas[n], np.pad(alone.alphas[0], [(0, 0), (0, L - size)]))
        losses.append(model.caption_loss(features[n, None, :size], captions[n, None], False))
    assert_close(model.caption_loss((features, MASK), captions, False), np.mean(losses))


@pytest.mark.slow
def test_fit_and_the_loop_leave_the_padding_out_of_the_batch_statistics():
    fitted, looped = (tiny_model(dim_feature=(None, D)) for _ in range(2))
    features, captions = padded_batch()
    fitted.compile(keras.optimizers.SGD(0.1))
    fitted.fit((features, MASK), captions, verbose=0, shuffle=False)
    make_step(looped, keras.optimizers.SGD(0.1))((features, MASK), captions)
    assert_close(fitted.get_weights(), looped.get_weights())
    assert_close(fitted.batch_norm.moving_mean, 0.05 * features[MASK].mean(0))


def test_an_attention_that_would_ignore_the_mask_is_refused():
    with pytest.raises(ValueError, match=r"Squashed\.call has no `mask` argument"):
        tiny_model(attention=own_parts.Squashed()).generate(padded_batch()[0], mask=MASK)
