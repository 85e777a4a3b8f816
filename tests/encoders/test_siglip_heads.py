import numpy as np
import pytest

from show_attend_tell import load_encoder
from show_attend_tell.encoders import downloads, siglip
from tests.encoders import tiny_siglip
from tests.encoders.tiny_siglip import EXPECTED, PIXELS, TEXTS


@pytest.fixture(scope="module")
def weights(tmp_path_factory):
    return tiny_siglip.write_siglip(tmp_path_factory.mktemp("weights"))


@pytest.mark.parametrize("name", ["siglip2-base", "dinov2-small+siglip2-base"])
def test_a_photo_s_vector_is_that_of_transformers(weights, name):
    encoder = load_encoder(name, weights.parents[1] if "+" in name else weights)
    vectors = encoder.photo_head()(encoder(PIXELS))
    np.testing.assert_allclose(vectors, np.load(EXPECTED)["photos"], atol=2e-6)


def test_a_text_s_vector_is_that_of_transformers(weights, tmp_path, monkeypatch):
    (tmp_path / "tokenizer").write_bytes(tiny_siglip.tokenizer())
    monkeypatch.setattr(downloads, "tensors_file", lambda *_: weights)
    monkeypatch.setattr(downloads, "hub_file", lambda *_: tmp_path / "tokenizer")
    monkeypatch.setattr(siglip, "TEXTS_AT_ONCE", 2)
    np.testing.assert_allclose(siglip.embed_texts(TEXTS), np.load(EXPECTED)["texts"], atol=2e-6)
