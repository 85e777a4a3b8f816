"""The app's two addresses, and whom it answers."""

import asyncio
import html
import ipaddress
import json
import urllib.parse
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from ..datasets.photos.reading import SUFFIXES
from ..datasets.photos.samples import sample_photos
from ..outputs import review
from ..outputs.viz import page
from ..support.errors import InputError
from .answers import answer
from .captioner import Captions
from .form import FormCaptioner

MAX_REQUEST_BYTES = 200_000_000  # the page sends a few photos at a time
MAX_WAITING = 8  # requests, with the one that is being answered


class Site(Starlette):
    """`hosts` are its names, besides bare IP addresses. With "*", it takes any name."""

    def __init__(self, captioner: Captions, uploads: str, hosts: set[str]) -> None:
        super().__init__(
            routes=[Route("/", self._page), Route("/captions", self._captions, methods=["POST"])]
        )
        self._captioner, self._uploads, self._hosts = FormCaptioner(captioner), uploads, hosts
        self._has_naming = captioner.naming is not None
        self._model, self._waiting = asyncio.Lock(), 0

    async def _page(self, request: Request) -> Response:
        self._check_sender(request)
        samples = {path.name: page.encoded(path.read_bytes()) for path in sample_photos()}
        facts = {"samples": samples, "suffixes": SUFFIXES, "hasNaming": self._has_naming}
        body = f"{page.assets(Path(__file__).with_name('upload'))}{page.assets(review.ASSETS)}"
        body += f'<main class="sat-cards" data-app="{html.escape(json.dumps(facts))}"></main>'
        return HTMLResponse(page.document("Show, Attend and Tell", body))

    async def _captions(self, request: Request) -> Response:
        self._check_sender(request)
        size = request.headers.get("content-length")
        if not size or int(size) > MAX_REQUEST_BYTES or "transfer-encoding" in request.headers:
            raise HTTPException(
                413, f"A request must state a size of at most {MAX_REQUEST_BYTES:,} bytes."
            )
        if self._waiting >= MAX_WAITING:
            raise HTTPException(
                503, f"The app is busy with {MAX_WAITING} requests. Try again soon."
            )
        self._waiting += 1
        try:
            async with request.form() as sent, self._model:
                if await request.is_disconnected():  # as after Stop
                    raise ClientDisconnect
                result = await run_in_threadpool(answer, self._captioner, sent, self._uploads)
            return Response(json.dumps(result), media_type="application/json")
        except (InputError, ClientDisconnect) as error:
            raise HTTPException(400, str(error)) from None
        finally:
            self._waiting -= 1

    def _check_sender(self, request: Request) -> None:
        """Another site's page could post here, or point its own name at this computer."""
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        try:
            name = urllib.parse.urlsplit(f"//{host}").hostname or ""
            if self._hosts.isdisjoint([name, "*"]):
                ipaddress.ip_address(name)
        except ValueError:
            raise HTTPException(
                403, "The app does not go by this name. Use its IP address."
            ) from None
        # Behind a proxy, as in Colab, only the browser knows that the page is our own.
        is_own = request.headers.get("sec-fetch-site") == "same-origin"
        if origin and origin.partition("://")[2] != host and not is_own:
            raise HTTPException(403, "The app answers only its own page.")
