"""What an export writes for its server. The server itself is not run."""

import http.server
import json
import shutil
import subprocess
import threading

import pytest
import tensorflow as tf
import yaml

from show_attend_tell.serving import saved_model
from show_attend_tell.serving.server_files import COMPOSE
from tests.serving.c_client import entries, fields

SERVICE = yaml.safe_load(COMPOSE)["services"]["captioner"]


@pytest.fixture
def export(captioner, tmp_path, monkeypatch):
    # Tracing the model takes seconds, and other tests cover it.
    monkeypatch.setattr(saved_model, "_outputs", lambda _, __, photos, ___: {"caption": photos})
    return captioner.export(tmp_path)


def test_the_server_has_a_limit_and_onednn_and_no_batching(export):
    service = yaml.safe_load((export.parent / "compose.yaml").read_text())["services"]["captioner"]
    assert (service["mem_limit"], service["environment"]["TF_ENABLE_ONEDNN_OPTS"]) == ("4g", "1")
    assert "command" not in service
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])


def test_a_second_export_keeps_an_edited_compose_file(export, captioner):
    (export.parent / "compose.yaml").write_text("# mine")
    assert captioner.export(export.parent).name == "2"
    assert (export.parent / "compose.yaml").read_text() == "# mine"


def test_each_signature_is_warmed_up_with_one_photo(export):
    path, warmed = export / "assets.extra" / "tf_serving_warmup_requests", []
    for record in tf.data.TFRecordDataset(str(path)).as_numpy_iterator():
        [request] = fields(fields(record, 6)[0], 1)
        [photo] = tf.io.parse_tensor(entries(request, 2)["image_bytes"], tf.string)
        assert tf.io.is_jpeg(photo)
        warmed += fields(fields(request, 1)[0], 3)
    assert warmed == [b"serving_default", b"explain"]


@pytest.mark.parametrize(("state", "is_ready"), [("LOADING", False), ("AVAILABLE", True)])
def test_the_health_check_waits_for_the_model_s_status(state, is_ready):
    class Status(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            if self.path == "/v1/models/captioner":
                self.wfile.write(json.dumps({"model_version_status": [{"state": state}]}).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Status) as server:
        server.timeout = 30
        (thread := threading.Thread(target=server.handle_request)).start()
        _, *command, script = SERVICE["healthcheck"]["test"]
        script = script.replace("/8501", f"/{server.server_port}")
        status = subprocess.run([*command, script], timeout=30, check=False).returncode
        thread.join()
    assert (status == 0) == is_ready


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("docker-compose"), reason="needs docker-compose")
def test_docker_compose_accepts_the_file(export):
    command = ["docker-compose", "config", "--format", "json"]
    service = json.loads(subprocess.check_output(command, cwd=export.parent))["services"][
        "captioner"
    ]
    assert service["volumes"][0]["source"] == str(export.parent)
    assert service["healthcheck"]["test"] == SERVICE["healthcheck"]["test"]
