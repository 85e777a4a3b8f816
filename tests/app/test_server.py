"""The app as a server. Each test talks only to servers that it has started on this computer."""

import concurrent.futures
import contextlib
import http.server
import importlib.util
import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import httpx
import IPython.display
import pytest

from show_attend_tell import InputError
from show_attend_tell.app import launch, server, site
from show_attend_tell.app.form import MAX_SENTENCE
from show_attend_tell.app.options import Listening
from show_attend_tell.cli import common
from tests.helpers import ROOT
from tests.helpers.stand_in import JPEG

PUBLIC = "abc123.gradio.example"
client = httpx.Client(trust_env=False, timeout=120)


def post(url, name="a.jpg", **options):
    return client.post(f"{url}captions", files={"photos": (name, JPEG)}, **options)


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:{}", "Origin": "http://localhost:{}"}, 200),
        ({"Host": "[::1]:{}"}, 200),
        ({"Origin": "https://proxy.example", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "other.example:{}"}, 403),
        (
            {
                "Host": "other.example",
                "Origin": "http://other.example",
                "Sec-Fetch-Site": "same-origin",
            },
            403,
        ),
        ({"Host": "localhost.other.example", "X-Forwarded-Host": "localhost"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example", "Sec-Fetch-Site": "cross-site"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_it_answers_only_by_its_own_name_and_to_its_own_page(headers, status, app, port, doubting):
    headers = {name: value.format(port) for name, value in headers.items()}
    reply = post(app.url, headers=headers)
    assert (client.get(app.url, headers=headers).status_code, reply.status_code) == (status, status)
    assert len(doubting.captioned) == (status == 200)
    assert "access-control-allow-origin" not in reply.headers


def test_an_address_or_a_path_in_place_of_a_file_is_not_read(app, doubting, here):
    asked = []

    class Photos(http.server.BaseHTTPRequestHandler):
        def handle(self):
            asked.append(self)

    with http.server.HTTPServer(("127.0.0.1", 0), Photos) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        for given in (f"http://127.0.0.1:{other.server_port}/a.jpg", str(here / "a.jpg")):
            for field in ("photos", "beside"):
                reply = client.post(f"{app.url}captions", data={field: given})
                assert (reply.status_code, "only files" in reply.text) == (400, True)
        other.shutdown()
    assert (asked, doubting.captioned) == ([], [])


@pytest.mark.parametrize(
    "name", ["..%2Fa.jpg", "{}/a.jpg", "a%00.jpg", "a" * 300, "."], ids=range(5)
)
def test_a_file_stays_inside_its_folder(name, app, uploads):
    assert post(app.url, name.format(uploads)).status_code == 400
    assert [path for path in uploads.rglob("*") if path.is_file()] == []


def test_past_the_queue_s_limit_a_request_is_refused_at_once(app, doubting):
    may_go_on = threading.Event()
    doubting.before = lambda photo: may_go_on.wait()
    with concurrent.futures.ThreadPoolExecutor(site.MAX_WAITING + 2) as pool:
        replies = [pool.submit(post, app.url) for _ in range(site.MAX_WAITING + 2)]
        try:
            until(lambda: sum(reply.done() for reply in replies) == 2)
            refused = [reply.result() for reply in replies if reply.done()]
        finally:
            may_go_on.set()
    assert [(x.status_code, "busy with 8 requests" in x.text) for x in refused] == [(503, True)] * 2
    assert sum(reply.result().status_code == 200 for reply in replies) == site.MAX_WAITING
    assert post(app.url).status_code == 200


def test_too_much_at_once_is_refused(app, monkeypatch):
    reply = post(app.url, data={"sentence": "a" * (MAX_SENTENCE + 1)})
    assert (reply.status_code, "past the limit" in reply.text) == (400, True)
    assert (
        client.post(f"{app.url}captions", content=iter([b"of no stated size"])).status_code == 413
    )
    monkeypatch.setattr(site, "MAX_REQUEST_BYTES", len(JPEG))
    assert post(app.url).status_code == 413


SERVE = """
import signal, sys, time
from show_attend_tell.app import launch, server

class Slow:
    naming = None
    def caption_each(self, photos, **options):
        time.sleep(600)

if sys.argv[2] == "notebook":
    sys.ps1 = "In : "
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # also if the tests run under nohup
server.CLOSING_SECONDS = 0.1
launch(Slow(), port=int(sys.argv[1]))
time.sleep(600)
"""


@pytest.mark.parametrize(("name", "place"), [("SIGTERM", "script"), ("SIGHUP", "notebook")])
def test_a_signal_leaves_no_photo_on_the_disk(name, place, uploads, port):
    def upload():
        with contextlib.suppress(httpx.TransportError):
            post(f"http://127.0.0.1:{port}/")

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0 and any(uploads.iterdir())

    environment = os.environ | {"TMPDIR": str(uploads), "PATH": ""}
    command = [sys.executable, "-c", SERVE, str(port), place]
    with subprocess.Popen(command, env=environment, cwd=ROOT) as process:
        try:
            until(is_listening)
            threading.Thread(target=upload).start()
            until(lambda: any(uploads.rglob("a.jpg")))
            process.send_signal(number := getattr(signal, name))
            assert (process.wait(120), list(uploads.iterdir())) == (-number, [])
        finally:
            process.kill()


def test_the_host_s_signal_handlers_are_left_as_they_were(doubting, port):
    for handler in (signal.SIG_DFL, lambda *_: None):
        before = signal.signal(signal.SIGTERM, handler)
        with contextlib.closing(server.RunningApp(doubting, Listening(port=port))):
            assert (signal.getsignal(signal.SIGTERM) is handler) == callable(handler)
        assert signal.signal(signal.SIGTERM, before) is handler


@pytest.fixture
def tunnel(monkeypatch, tmp_path):
    """Gradio's own code starts a stand-in for its tunnel's program, which connects to nothing."""
    from gradio import networking, tunneling

    def says(line):
        program.write_text(
            f"#!{sys.executable}\nprint({line!r}, flush=True)\nimport time\ntime.sleep(600)"
        )
        program.chmod(0o700)

    def start(*arguments, **options):
        started.append(subprocess.Popen(*arguments, **options))
        return started[-1]

    program, started = tmp_path / "frpc", []
    monkeypatch.setattr(tunneling, "BINARY_PATH", str(program))
    monkeypatch.setattr(
        tunneling, "subprocess", SimpleNamespace(**vars(subprocess) | {"Popen": start})
    )
    monkeypatch.setattr(networking, "GRADIO_SHARE_SERVER_ADDRESS", "127.0.0.1:1")
    yield SimpleNamespace(says=says, started=started)
    for process in started:
        process.kill()


def test_the_public_link_ends_with_its_own_app(tunnel, doubting, port):
    tunnel.says(f"start proxy success: http://{PUBLIC}")
    with contextlib.closing(server.RunningApp(doubting, Listening(port=port, share=True))) as app:
        assert app.url == f"https://{PUBLIC}"
        local, own = f"http://127.0.0.1:{port}/", {"Host": PUBLIC, "Origin": app.url}
        assert post(local, headers=own).status_code == 200
        assert post(local, headers={"Host": f"x{PUBLIC}"}).status_code == 403
        server.RunningApp(doubting, Listening(share=True)).close()
        first, second = tunnel.started
        assert (second.wait(60), first.poll()) == (-signal.SIGKILL, None)
    assert first.wait(60) == -signal.SIGKILL


def test_a_public_link_that_cannot_be_made_is_an_error(tunnel, doubting, port):
    tunnel.says("login to server failed")
    with pytest.raises(InputError, match="no public link"):
        launch(doubting, share=True, port=port)
    assert tunnel.started[0].wait(60) == -signal.SIGKILL
    socket.create_server(("127.0.0.1", port)).close()


@pytest.mark.parametrize("is_colab", [False, True])
def test_a_notebook_shows_the_page_with_no_public_link(is_colab, doubting, port, monkeypatch):
    shown = []
    colab = SimpleNamespace(serve_kernel_port_as_iframe=lambda port, height: shown.append(port))
    monkeypatch.setattr(sys, "ps1", "In : ", raising=False)
    monkeypatch.setitem(sys.modules, "google.colab.output" if is_colab else "ipykernel", colab)
    monkeypatch.setattr(IPython.display, "display", lambda frame: shown.append(frame.src))
    with contextlib.closing(launch(doubting, port=port)) as app:
        reply = client.get(app.url, headers={"Host": "proxy.example"})
    assert (shown, reply.is_success) == (
        [port if is_colab else f"http://127.0.0.1:{port}/"],
        is_colab,
    )


def test_the_command_serves_at_the_first_free_port_until_ctrl_c(cli, doubting, port, monkeypatch):
    url, cards, opened = f"http://127.0.0.1:{port}/", [], []

    def visit_and_interrupt(_):
        cards.extend(post(url).json()["cards"])
        raise KeyboardInterrupt

    monkeypatch.setattr(server, "sleep", visit_and_interrupt)
    monkeypatch.setattr(server.webbrowser, "open", opened.append)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setattr(server, "PORTS", [taken.getsockname()[1], port])
        status, out, _ = cli("app", "--json", "--browser")
    assert (status, json.loads(out), len(cards), opened) == (0, {"url": url}, 1, [url])
    socket.create_server(("127.0.0.1", port)).close()


def test_a_port_in_use_is_refused_before_the_model_is_loaded(cli, monkeypatch):
    monkeypatch.delattr(common, "load_captioner")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, _, err = cli("app", "--port", port := taken.getsockname()[1])
    assert (status, f"cannot listen on 127.0.0.1, port {port}: Address" in err) == (1, True)


def test_a_missing_extra_gets_the_command_that_installs_it(cli, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    status, _, err = cli("app", "--model", "nowhere")
    assert (status, 'The app needs the `app` extra: pip install "gr' in err) == (1, True)


def test_a_real_captioner_answers_and_its_warning_reaches_the_page(captioner, port, monkeypatch):
    monkeypatch.setenv("PATH", "")
    [caption] = captioner.caption(JPEG, banned=["zebra"])
    with contextlib.closing(server.RunningApp(captioner, Listening(port=port))) as app:
        answer = post(app.url, data={"banned": "zebra"}).json()
    assert f'alt="{caption.text}"' in answer["cards"][0]
    assert "does not know 'zebra'" in answer["warnings"][0]
