"""Models on the Hub: their cards, and loading them from a hub of our own."""

import hashlib
import http.server
import json
import shutil
import urllib.parse

import huggingface_hub
import pytest

import show_attend_tell as sat
from show_attend_tell import Captioner, InputError
from tests.helpers.hub import mock_hub
from tests.helpers.models import tiny_captioner
from tests.helpers.photos import small_photo
from tests.helpers.transformers import JOINED, write_weights

ADDRESS, COMMIT = "hf://some/captioner", "1" * 40


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves `server.folder` as the repository some/captioner."""

    def do_HEAD(self):
        folder, path = self.server.folder, urllib.parse.unquote(self.path.partition("?")[0])
        files = {x.relative_to(folder).as_posix(): x for x in folder.rglob("*") if x.is_file()}
        content = None
        if path.startswith("/some/captioner/resolve/") and path.split("/", 5)[5] in files:
            content = files[name := path.split("/", 5)[5]].read_bytes()
            self.server.sent.add(name)
        elif path.startswith("/api/models/some/captioner/tree/"):
            listed = [
                {
                    "type": "file",
                    "path": name,
                    "size": x.stat().st_size,
                    "oid": digest(x.read_bytes()),
                }
                for name, x in files.items()
            ]
            content = json.dumps(listed).encode()
        elif path.removesuffix("main").removesuffix("v1") == "/api/models/some/captioner/revision/":
            siblings = [{"rfilename": name} for name in files]
            content = json.dumps(
                {"id": "some/captioner", "sha": COMMIT, "siblings": siblings}
            ).encode()
        self.send_response(404 if content is None else 200)
        self.send_header("Content-Length", len(content := content or b""))
        self.send_header("ETag", digest(content))
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


def digest(content):
    return hashlib.sha1(content).hexdigest()


@pytest.fixture
def hub(run, tmp_path, monkeypatch):
    with mock_hub(Hub, tmp_path, monkeypatch) as server:
        server.folder, server.sent = shutil.copytree(run, tmp_path / "repository"), set()
        yield server


def score_of(captioner):
    return captioner.explain(small_photo(), "a red circle").score


def test_a_model_loads_from_the_hub_and_again_with_no_network(hub, captioner, monkeypatch):
    assert score_of(Captioner.load(ADDRESS)) == score_of(captioner)
    hub.shutdown()
    hub.server_close()
    assert score_of(Captioner.load(ADDRESS)) == score_of(captioner)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    assert score_of(Captioner.load(ADDRESS)) == score_of(captioner)


def test_the_command_takes_an_address_with_a_revision(hub, cli, run):
    photo = sat.sample_photos()[0]
    found, expected = (cli("caption", photo, "--model", x)[:2] for x in (f"{ADDRESS}@v1", run))
    assert (found, found[0]) == (expected, 0)


@pytest.mark.slow
def test_training_starts_from_an_address(hub, cli, photo_folder, tmp_path):
    flags = "--init", ADDRESS, "--epochs", 1, "--out", tmp_path / "tuned"
    assert cli("train", photo_folder, *flags)[0] == 0
    assert "cross" in Captioner.load(tmp_path / "tuned").vocabulary


@pytest.mark.parametrize("address", ["hf://some/other", f"{ADDRESS}@v2", "hf://", "hf://a/b/c"])
def test_an_address_that_holds_nothing_is_named(address, hub):
    with pytest.raises(InputError, match=f"^{address} could not be downloaded"):
        Captioner.load(address)


def test_a_repository_of_something_else_is_named(hub):
    (hub.folder / "run.json").unlink()
    with pytest.raises(InputError, match=f"^{ADDRESS} does not hold a trained model"):
        Captioner.load(ADDRESS)


def test_code_in_a_repository_is_neither_fetched_nor_run(hub):
    (hub.folder / "theirs.py").write_text("raise SystemExit")
    manifest = json.loads((hub.folder / "run.json").read_text())
    manifest["model_class"] = {"module": "theirs", "class_name": "M", "registered_name": "M"}
    (hub.folder / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="uses the class M, which is not known here"):
        Captioner.load(ADDRESS)
    assert {name.partition("-")[0] for name in hub.sent} == {"run.json", "weights"}


def test_a_self_contained_run_brings_its_encoder(hub, tmp_path):
    (weights := tmp_path / "weights").mkdir()
    original = tiny_captioner(encoder=sat.load_encoder(JOINED, write_weights(weights)))
    original.save(hub.folder, self_contained=True)
    expected = score_of(original)
    shutil.rmtree(weights)
    assert score_of(Captioner.load(ADDRESS)) == expected


def test_the_card_has_the_hub_s_front_matter_and_outlives_a_copy(tmp_path):
    data = 'my "cats": <b>12</b> photos'
    tiny_captioner().save(tmp_path / "run", data=data, scores={"cider": 0.91234})
    Captioner.load(tmp_path / "run").save(tmp_path / "copy")
    card = huggingface_hub.ModelCard.load(tmp_path / "copy" / "README.md")
    [result] = card.data.eval_results
    assert (card.data.pipeline_tag, result.dataset_name) == ("image-to-text", data)
    assert (result.metric_type, result.metric_value) == ("cider", 0.9123)
    assert all(x in card.text for x in ("&lt;b&gt;12", "pixels", "0.912", "Terms", "hf://"))


@pytest.mark.parametrize("edit", [b"%s\nMine.", b"Mine.\n%s", b"Mine.%.0s", None])
def test_a_card_is_rewritten_only_if_nobody_has_edited_it(edit, tmp_path):
    captioner, card = tiny_captioner(), tmp_path / "README.md"
    captioner.save(tmp_path, data="cats")
    card.write_bytes(before := (edit or b"%s") % card.read_bytes())
    captioner.save(tmp_path, data="dogs")
    assert card.read_bytes() == before if edit else b"dogs" in card.read_bytes()
