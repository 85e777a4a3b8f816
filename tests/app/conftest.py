import contextlib
import socket
import tempfile

import pytest

from show_attend_tell.app.options import Listening
from show_attend_tell.app.server import RunningApp
from tests.outputs.conftest import doubting, here, model

__all__ = ["doubting", "here", "model"]


@pytest.fixture(autouse=True)
def only_this_computer(monkeypatch):
    """No other host can be reached, and a try to reach one fails the test."""
    others, look_up = [], socket.getaddrinfo

    def guarded(host, *arguments, **options):
        if host not in ("127.0.0.1", "localhost"):
            others.append(host)
            raise socket.gaierror
        return look_up(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    yield
    assert others == []


@pytest.fixture
def uploads(tmp_path_factory, monkeypatch):
    """The temporary folder."""
    monkeypatch.setattr(tempfile, "tempdir", str(folder := tmp_path_factory.mktemp("uploads")))
    return folder


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture
def app(doubting, uploads, port):
    with contextlib.closing(RunningApp(doubting, Listening(port=port))) as app:
        yield app
    assert list(uploads.iterdir()) == []
