import pytest

from show_attend_tell import load_encoder
from show_attend_tell.cli import common
from show_attend_tell.encoders.licences import LICENCE_FILE, write_licence
from show_attend_tell.serving import litert, saved_model
from tests.helpers.models import tiny_captioner
from tests.helpers.transformers import write_weights


def test_the_notice_credits_each_encoder_that_is_under_apache(tmp_path):
    write_licence("pixels+vgg19", tmp_path)
    assert not list(tmp_path.iterdir())
    write_licence("siglip2-base+dinov2-small+block9", tmp_path)
    text = (tmp_path / LICENCE_FILE).read_text("utf-8")
    assert [name in text for name in ("SigLIP 2", "DINOv2", "ResNet")] == [True, True, False]
    assert "END OF TERMS AND CONDITIONS" in text


@pytest.fixture(scope="module")
def with_dinov2(tmp_path_factory):
    weights = write_weights(tmp_path_factory.mktemp("weights")) / "dinov2-small"
    return tiny_captioner(encoder=load_encoder("dinov2-small", weights))


@pytest.mark.parametrize("kind", ["savedmodel", "litert", "run"])
def test_every_export_has_the_licence(kind, with_dinov2, cli, tmp_path, monkeypatch):
    # Tracing and converting take seconds, and other tests cover them.
    outputs = ("caption", "score", "confidence", "error")
    monkeypatch.setattr(
        saved_model, "_outputs", lambda _, __, photos, ___: dict.fromkeys(outputs, photos)
    )
    monkeypatch.setattr(litert, "to_litert", lambda *_: b"\0\0\0\0TFL3")
    monkeypatch.setattr(common, "load_captioner", lambda *_, **__: with_dinov2)
    for _ in range(2):  # an export may replace an earlier one
        status, out, _ = cli("export", tmp_path, "--format", kind, "--model", tmp_path)
        assert status == 0
        assert "DINOv2" in (tmp_path / out.strip() / LICENCE_FILE).read_text("utf-8")
