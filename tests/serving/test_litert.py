import json
import subprocess
import sys

import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from show_attend_tell import InputError, layers, load_encoder, sample_photos
from show_attend_tell.datasets.photos.reading import read_photo
from show_attend_tell.serving import litert
from tests.helpers import own_parts
from tests.helpers.models import assert_close, tiny_captioner
from tests.helpers.transformers import JOINED, write_weights

# Any import of these fails in the example's process.
ALONE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["tensorflow", "keras", "show_attend_tell"]))
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.slow
def test_the_example_gives_python_s_greedy_captions_without_tensorflow(cli, tmp_path):
    captioner = tiny_captioner(encoder=load_encoder(JOINED, write_weights(tmp_path)))
    captioner.save(tmp_path / "run")
    folder, photos = tmp_path / "phone", sample_photos()
    assert cli("export", folder, "--model", tmp_path / "run", "--format", "litert")[0] == 0
    command = [sys.executable, "-c", ALONE, folder / "example.py", *photos]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert lines == [f"{x.image}: {x.text}" for x in captioner.caption(photos, beam_size=1)]


def test_a_second_export_keeps_an_edited_example(captioner, tmp_path, monkeypatch):
    monkeypatch.setattr(litert, "to_litert", lambda *_: b"....TFL3")
    example = captioner.export(tmp_path, format="litert") / "example.py"
    example.write_text(edited := example.read_text() + "# mine")
    captioner.export(tmp_path, format="litert")
    assert example.read_text() == edited


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parts", "ngram"),
    [
        (lambda: {"attention": "hard"}, 1),
        (lambda: {"attention": own_parts.Covering(), "cell": own_parts.stacked_grus()}, 2),
    ],
    ids=["hard", "own"],
)
def test_other_layers_and_rules_give_python_s_tokens_and_attention(parts, ngram, tmp_path):
    captioner, photo = tiny_captioner(**parts()), sample_photos()[2]
    [free] = captioner.caption(photo, beam_size=1)
    rules = {"banned": free.words[:1], "no_repeat_ngram": ngram}
    [expected] = captioner.caption(photo, beam_size=1, **rules)
    captioner.export(tmp_path, format="litert", **rules)
    out = {"pixels": read_photo(photo)}
    for name in ("resize", "encoder", "decoder"):
        out = Interpreter(str(tmp_path / f"{name}.tflite")).get_signature_runner()(**out)
    words, count = json.loads((tmp_path / "vocabulary.json").read_text()), len(expected.words)
    assert [words[token] for token in out["tokens"] if token > 2] == expected.words
    found = [out["alphas"][:count], out["betas"][:count], out["confidence"]]
    assert_close(found, [expected.alphas, expected.betas, expected.confidence], 0.02)


@pytest.mark.slow
def test_what_litert_cannot_run_is_named_and_leaves_nothing(captioner, tmp_path):
    class Exotic(layers.Selector):
        def call(self, context, h):
            return super().call(tf.math.bessel_i0e(context), h)

    with pytest.raises(InputError, match="draw nothing at random: leave out num_samples"):
        captioner.export(tmp_path / "out", num_samples=3, format="litert")
    with pytest.raises(InputError, match=r"no built-in tf\.BesselI0e"):
        tiny_captioner(selector=Exotic()).export(tmp_path / "out", format="litert")
    assert not list(tmp_path.iterdir())
