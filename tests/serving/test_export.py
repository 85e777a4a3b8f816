import base64
import json
import shutil
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2

from show_attend_tell import sample_photos
from tests.helpers.models import VARIANTS, tiny_captioner
from tests.helpers.photos import encoded, small_photo
from tests.helpers.runs import free_port


def serve(export, photos):
    command = [sys.executable, Path(__file__).with_name("client.py"), export, *photos]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def unservable(export):
    """What stock TF Serving cannot run: Python, tensorflow-text and forced XLA."""
    saved = saved_model_pb2.SavedModel.FromString((export / "saved_model.pb").read_bytes())
    graph = saved.meta_graphs[0].graph_def
    nodes = [*graph.node, *(n for function in graph.library.function for n in function.node_def)]
    found = {n.op for n in nodes if "PyFunc" in n.op or ">" in n.op or n.op.startswith("Xla")}
    # tensorflow-text registers its older ops under plain names, which no TensorFlow module wraps.
    found |= {n.op for n in nodes if not hasattr(tf.raw_ops, n.op)}
    forced = "_XlaMustCompile"
    return found | {
        forced for x in (*nodes, *graph.library.function) if forced in x.attr and x.attr[forced].b
    }


def test_the_check_of_ops_can_fail(tmp_path):
    compiled = tf.function(lambda x: x + 1, jit_compile=True)
    module = tf.Module()
    module.f = tf.function(lambda: compiled(tf.numpy_function(lambda: 1.0, [], "float64")), [])
    tf.saved_model.save(module, tmp_path)
    assert unservable(tmp_path) == {"PyFunc", "_XlaMustCompile"}


@pytest.fixture(scope="module")
def export(coco, tmp_path_factory):
    return coco.export(tmp_path_factory.mktemp("captioner"))


@pytest.mark.slow
def test_the_server_s_loader_gives_python_s_captions_and_serves_around_bad_rows(
    coco, export, tmp_path
):
    (tmp_path / "empty").write_bytes(b"")
    (tmp_path / "text").write_bytes(b"not a photo")
    results = serve(export, [tmp_path / "empty", *sample_photos(), tmp_path / "text"])
    expected, plain, explained = (
        coco.caption(sample_photos()),
        results["serving_default"],
        results["explain"],
    )
    assert plain["caption"] == results["object"]["caption"] == ["", *(c.text for c in expected), ""]
    assert set(plain) == {"caption", "score", "confidence", "error"}
    assert plain["confidence"] == pytest.approx([0, *(c.confidence for c in expected), 0], abs=1e-3)
    assert [bool(error) for error in plain["error"]] == [True, False, False, False, False, True]
    for row, caption in enumerate(expected, 1):
        count = len(caption.words)
        assert explained["words"][row] == caption.words + [""] * (20 - count)
        np.testing.assert_allclose(explained["alphas"][row][:count], caption.alphas, atol=1e-3)
        np.testing.assert_allclose(explained["betas"][row][:count], caption.betas, atol=1e-3)
    assert not unservable(export)


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["hard", "multi-head+sets"])
def test_other_kinds_of_attention_go_to_the_next_version(variant, tmp_path):
    captioner = tiny_captioner(**VARIANTS[variant])
    [free] = captioner.caption(small_photo(), beam_size=2)
    options = {"beam_size": 2, "banned": free.words[:1], "no_repeat_ngram": 1}
    (tmp_path / "1").mkdir()
    export = captioner.export(tmp_path, **options)
    assert {path.name for path in tmp_path.iterdir()} == {
        "1",
        "2",
        "batching.config",
        "compose.yaml",
    }
    assert not unservable(export)
    photo = encoded(small_photo(), "PNG")
    with tf.compat.v1.Session(graph=tf.Graph()) as session:
        meta = tf.compat.v1.saved_model.loader.load(session, ["serve"], str(export))
        signature = meta.signature_def["serving_default"]
        fetches = [signature.outputs[name].name for name in ("caption", "score")]
        [text], [score] = session.run(fetches, {signature.inputs["image_bytes"].name: [photo]})
    [expected] = captioner.caption([photo], **options)
    assert (text.decode(), score) == (expected.text, pytest.approx(expected.score, rel=1e-4))


@pytest.mark.slow
def test_characters_are_written_together_as_in_python(tmp_path):
    captioner, photo = tiny_captioner("一 只 狗 在 跑 猫"), encoded(small_photo(), "PNG")
    served = tf.saved_model.load(captioner.export(tmp_path)).signatures["serving_default"]
    [text], [expected] = served(tf.constant([photo]))["caption"].numpy(), captioner.caption(photo)
    assert len(expected.words) > 2
    assert text.decode() == expected.text == "".join(expected.words)


@pytest.mark.slow
def test_a_failed_export_leaves_no_version(cli, run, tmp_path, monkeypatch):
    def full(path, _):
        assert not [p for p in tmp_path.iterdir() if p.name.isdecimal()]
        raise OSError(28, "No space left on device", str(path))

    monkeypatch.setattr("show_attend_tell.serving.saved_model.write_warmup", full)
    status, _, err = cli("export", tmp_path, "--model", run)
    assert (status, "No space left" in err, list(tmp_path.iterdir())) == (1, True, [])


@pytest.mark.skipif(
    not shutil.which("tensorflow_model_server"), reason="needs tensorflow_model_server"
)
@pytest.mark.slow
def test_the_real_server_answers_the_documented_rest_call(coco, export, tmp_path):
    port, photo = free_port(), sample_photos()[0]
    flags = {
        "rest_api_port": port,
        "port": free_port(),
        "model_name": "captioner",
        "model_base_path": export.parent,
    }
    body = {"instances": [{"b64": base64.b64encode(photo.read_bytes()).decode()}]}
    url = f"http://127.0.0.1:{port}/v1/models/captioner:predict"
    server = subprocess.Popen(
        ["tensorflow_model_server", *(f"--{k}={v}" for k, v in flags.items())]
    )
    try:
        for _ in range(120):
            try:
                answer = json.load(urllib.request.urlopen(url, json.dumps(body).encode()))
                break
            except OSError:
                time.sleep(1)
        else:
            pytest.fail("the server did not answer")
    finally:
        server.kill()
    assert answer["predictions"][0]["caption"] == coco.caption([photo])[0].text
