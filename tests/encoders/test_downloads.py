"""Fetching and checking weights, from a hub of our own."""

import hashlib
import http.server
import json
import os
import re
import threading
import time
from pathlib import Path

import huggingface_hub.constants
import numpy as np
import pytest
from safetensors.numpy import load_file, save

from show_attend_tell import InputError, load_encoder
from show_attend_tell.encoders import checksums, downloads, siglip
from tests.helpers.hub import mock_hub
from tests.helpers.transformers import JOINED, write_weights

NAMES = "text_model.a", "vision_model.a", "vision_model.b", "z"
TENSORS = {name: np.arange(3000.0) + i for i, name in enumerate(NAMES)}
SOURCE = downloads.Source("some/model", "0" * 40)


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves `server.content` under any name. `server.fault` may answer a request instead."""

    def do_HEAD(self):
        self.answer(200, len(self.server.content))

    def do_GET(self):
        server = self.server
        if "/resolve/" not in self.path:  # the library asks the hub's API things of its own
            self.answer(404)
            return
        server.tokens.add(self.headers["Authorization"])
        if server.fault(self):
            return
        status, part = 200, server.content
        if server.takes_ranges and self.headers["Range"]:
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            status, part = 206, part[first : last + 1]
        self.answer(status, len(part))
        part = server.change(part)
        server.sent += len(part)  # first, or the client could finish before it is counted
        self.wfile.write(part)

    def answer(self, status, length=0):
        self.send_response(status)
        self.send_header("Content-Length", length)
        self.send_header("ETag", hashlib.sha256(self.server.content).hexdigest())
        self.send_header("X-Repo-Commit", re.findall("[0-9a-f]{40}|$", self.path)[0])
        self.end_headers()
        return True

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    monkeypatch.setattr(checksums, "SETTLE_SECONDS", 0)
    with mock_hub(Hub, tmp_path, monkeypatch) as server:
        server.content, server.takes_ranges = save(TENSORS), True
        server.change, server.fault = (lambda part: part), (lambda request: False)
        server.sent, server.tokens = 0, set()
        yield server


def part_of(prefix):
    """The file that holds only those tensors, and the tensors."""
    tensors = {name: x for name, x in TENSORS.items() if name.startswith(prefix)}
    entries = {
        name: {"dtype": "F64", "shape": [3000], "data_offsets": [24_000 * i, 24_000 * (i + 1)]}
        for i, name in enumerate(tensors)
    }
    header = json.dumps(entries).encode()
    header += b" " * (-len(header) % 8)
    data = b"".join(x.tobytes() for x in tensors.values())
    return len(header).to_bytes(8, "little") + header + data, tensors


def fetch(prefix="vision_model."):
    content, tensors = part_of(prefix)
    path = downloads.tensors_file(SOURCE, prefix, hashlib.sha256(content).hexdigest())
    loaded = load_file(path)
    np.testing.assert_equal({name: loaded[name] for name in tensors}, tensors)
    return path


def damage(path):
    """One byte of a weight, with the size and the date left as they were."""
    time.sleep(0.02)  # past a tick of the disk's clock
    status, content = path.stat(), path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_only_the_tower_is_fetched_once_and_a_broken_download_goes_on(hub):
    hub.change = lambda part: part[:30_000]
    with pytest.raises(InputError, match=r"some/model: .*could not be loaded"):
        fetch()
    assert fetch() == fetch()
    assert 48_000 < hub.sent < 49_000


def test_a_tower_goes_into_the_hub_s_cache_where_its_tools_see_it(hub, tmp_path):
    assert fetch().is_relative_to(tmp_path / "hub")
    found = huggingface_hub.scan_cache_dir(tmp_path / "hub")
    assert ([repo.repo_id for repo in found.repos], found.warnings) == (["some/model"], [])
    assert 48_000 < found.size_on_disk < 49_000


def test_a_tower_that_is_among_the_hub_s_assets_is_not_fetched_again(hub, tmp_path, capsys):
    folder = huggingface_hub.cached_assets_path("show_attend_tell", *SOURCE, assets_dir=tmp_path)
    (folder / "model.safetensors").write_bytes(part_of("vision_model.")[0])
    assert fetch("text_model.") != fetch() == folder / "model.safetensors"
    assert 24_000 < hub.sent < 25_000
    assert capsys.readouterr().err.count("Downloading 0 MB of some/model") == 1


def test_the_text_tower_s_size_is_said_before_it_is_fetched(hub, monkeypatch):
    said = []
    hub.content = save({"text_model.a": np.zeros(250_000)})
    monkeypatch.setattr(downloads, "say", lambda message: said.append((message, hub.sent < 1000)))
    with pytest.raises(InputError, match="the download is damaged"):  # it is not SigLIP's
        siglip.embed_texts(["a cat"])
    assert said == [(f"Downloading 2 MB of {siglip.SOURCE.repository}, once", True)]


def test_the_token_is_sent_and_too_many_requests_are_waited_out(hub, monkeypatch):
    waits = []
    monkeypatch.setattr(time, "sleep", waits.append)
    hub.fault = lambda request: len(waits) < 2 and request.answer(429)
    fetch()
    assert (len(waits), hub.tokens) == (2, {"Bearer a-token"})


def test_the_hub_s_timeout_holds(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DOWNLOAD_TIMEOUT", 0.05)
    given_up = threading.Event()
    hub.fault = lambda request: given_up.wait(2)
    with pytest.raises(InputError, match="timed out"):
        fetch()
    given_up.set()


def test_a_proxy_that_ignores_ranges_gives_the_same_file(hub):
    hub.takes_ranges = False
    assert fetch().read_bytes() == part_of("vision_model.")[0]


def test_a_damaged_download_is_thrown_away(hub):
    hub.change = lambda part: part if len(part) < 1000 else part[::-1]
    with pytest.raises(InputError, match="the download is damaged"):
        fetch()
    hub.change = lambda part: part
    assert fetch()


def test_offline_mode_asks_for_nothing(hub, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match=r"HF_HUB_OFFLINE.*--encoder-weights"):
        fetch()
    assert not hub.sent


def whole_file():
    return downloads.hub_file(SOURCE, downloads.WEIGHTS)


@pytest.mark.parametrize("get", [fetch, whole_file])
def test_a_damaged_cache_is_named_and_the_remedy_works(get, hub):
    content = get().read_bytes()
    damage(get())
    with pytest.raises(InputError, match=r"is damaged.*Delete it") as refusal:
        get()
    Path(str(refusal.value).partition(" is damaged")[0]).unlink()
    assert get().read_bytes() == content


def test_a_whole_file_is_checked_when_a_tower_or_a_preset_uses_it(hub, monkeypatch):
    path = whole_file()
    monkeypatch.setattr(huggingface_hub, "snapshot_download", lambda *_, **__: path.parent)
    assert (fetch(), downloads.snapshot(SOURCE)) == (path, path.parent)
    damage(path)
    for use in fetch, lambda: downloads.snapshot(SOURCE):
        with pytest.raises(InputError, match="is damaged"):
            use()


def test_other_weights_than_the_published_dinov2_are_refused(hub, tmp_path):
    hub.content = (write_weights(tmp_path) / "dinov2-small" / downloads.WEIGHTS).read_bytes()
    with pytest.raises(InputError, match=r"is damaged.*Delete it"):
        load_encoder("dinov2-small")


def test_a_warm_start_hashes_no_weights_until_they_change(tmp_path, monkeypatch):
    monkeypatch.setenv("SAT_CACHE_DIR", str(tmp_path / "cache"))
    weights = write_weights(tmp_path)
    monkeypatch.setattr(checksums, "SETTLE_SECONDS", 1e9)
    expected = load_encoder(JOINED, weights).checksum
    assert not (tmp_path / "cache").exists()

    monkeypatch.setattr(checksums, "SETTLE_SECONDS", 0)
    load_encoder(JOINED, weights)
    with monkeypatch.context() as patch:
        patch.delattr(checksums, "of_arrays")
        assert load_encoder(JOINED, weights).checksum == expected

    next((tmp_path / "cache" / "checksums").iterdir()).write_text("{")
    assert load_encoder(JOINED, weights).checksum == expected
    damage(weights / "dinov2-small" / downloads.WEIGHTS)
    assert load_encoder(JOINED, weights).checksum != expected
