"""Starting and stopping the app."""

import contextlib
import importlib.util
import secrets
import signal
import socket
import sys
import tempfile
import threading
import urllib.parse
import webbrowser
from time import sleep
from typing import Any

from ..support.errors import InputError
from ..support.progress import say
from .captioner import Captions
from .options import Listening

GRADIO = "gradio>=6.34,<7"
PORTS = range(7860, 7960)
NOTEBOOK_HEIGHT = 900
CLOSING_SECONDS = 5
# They end Python without its clean-up. Windows has no SIGHUP.
_SIGNALS = [x for x in signal.Signals if x.name in ("SIGTERM", "SIGHUP")]

_running: set["RunningApp"] = set()


class RunningApp:
    """The app at `url`, which runs until `close` is called or Python ends."""

    def __init__(self, captioner: Captions, listening: Listening) -> None:
        check_can_start(listening)
        import uvicorn  # these two need the `app` extra

        from .site import Site

        listener, host = _listen(listening), listening.host
        self._port, self._token = listener.getsockname()[1], secrets.token_urlsafe(32)
        self._uploads = tempfile.TemporaryDirectory(
            prefix="show-attend-tell-", ignore_cleanup_errors=True
        )
        own = socket.gethostname().lower()
        # Colab's proxy picks the name, and lets in only the notebook's user.
        hosts = {"*"} if _colab() else {"localhost", host.lower(), own, f"{own}.local"}
        site = Site(captioner, self._uploads.name, hosts)
        self._server = uvicorn.Server(
            uvicorn.Config(site, log_config=None, access_log=False, ws="none")
        )
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        _running.add(self)
        _swap_handlers(signal.SIG_DFL, _close_all)

        host = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        self.url = f"http://{host}:{self._port}/"
        if listening.share:
            public = self._open_tunnel(host)
            hosts.add(public)
            self.url = f"https://{public}"
        if listening.browser:
            webbrowser.open(self.url)

    def wait(self) -> None:
        """Until Ctrl-C, which closes the app."""
        with contextlib.suppress(KeyboardInterrupt), contextlib.closing(self):
            while self._thread.is_alive():
                sleep(0.2)

    def close(self) -> None:
        """End the public link, stop listening, and delete any photos that are being captioned."""
        for tunnel in getattr(sys.modules.get("gradio.tunneling"), "CURRENT_TUNNELS", []):
            if tunnel.share_token == self._token and tunnel.proc:
                tunnel.proc.kill()
                tunnel.proc = None  # or Gradio kills it again at exit, and prints that
        self._uploads.cleanup()
        self._server.should_exit = True
        self._thread.join(CLOSING_SECONDS)
        _running.discard(self)
        if not _running:
            _swap_handlers(_close_all, signal.SIG_DFL)

    def _open_tunnel(self, host: str) -> str:
        """Returns the public link's host."""
        try:
            from gradio import networking  # slow to import

            link = networking.setup_tunnel(host, self._port, self._token, None, None)
        except Exception as error:
            self.close()
            raise InputError(f"no public link could be made, so leave share out: {error}") from None
        return urllib.parse.urlsplit(link).netloc

    def _show(self) -> None:
        """Below the cell, if this is a notebook."""
        if (colab := _colab()) and self.url.startswith("http:"):
            colab.serve_kernel_port_as_iframe(self._port, height=NOTEBOOK_HEIGHT)
        elif "ipykernel" in sys.modules:
            from IPython.display import IFrame, display

            display(IFrame(self.url, "100%", NOTEBOOK_HEIGHT, extras=['allow="camera"']))

    def __repr__(self) -> str:
        return f"<show-attend-tell app at {self.url}>"


def launch(captioner: Captions, **options: Any) -> RunningApp:
    """Start the app, with the options of `Listening`.

    A notebook shows the page below the cell, and goes on. A script waits until Ctrl-C.
    """
    app = RunningApp(captioner, Listening.of(options))
    if hasattr(sys, "ps1") or sys.flags.interactive:  # notebooks have a prompt too
        app._show()
    else:
        say(f"The app is at {app.url} until you press Ctrl-C")
        app.wait()
    return app


def check_can_start(listening: Listening) -> None:
    if not importlib.util.find_spec("gradio"):
        raise InputError(f'The app needs the `app` extra: pip install "{GRADIO}"')
    _listen(listening).close()


def _listen(listening: Listening) -> socket.socket:
    family = socket.AF_INET6 if ":" in listening.host else socket.AF_INET
    for port in [listening.port] if listening.port else PORTS:
        try:
            return socket.create_server((listening.host, port), family=family)
        except (OSError, TypeError) as error:
            cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
    raise InputError(f"the app cannot listen on {listening.host}, port {port}: {cause}")


def _colab() -> Any:
    return sys.modules.get("google.colab.output")


def _swap_handlers(old: Any, new: Any) -> None:
    """A handler that the host program has set stays."""
    with contextlib.suppress(ValueError):  # only the main thread may
        for number in _SIGNALS:
            if signal.getsignal(number) == old:
                signal.signal(number, new)


def _close_all(number: int, _: object) -> None:
    for app in list(_running):
        app.close()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
